"""What each attribute is like: how many values it holds, how to say it, and how people ask for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from langsyne.facts.mentions import RELATIONS
from langsyne.language.words import terms


class Holds(StrEnum):
    MANY = "many"
    USUALLY_ONE = "usually one"  # a stated change replaces; otherwise both are kept
    ONE = "one"
    FIXED = "fixed"  # one value that cannot change


@dataclass(frozen=True)
class Attribute:
    holds: Holds
    kind: str
    says: str
    """The words of its negation, a slash, and the words of its statement."""
    asked_by: str = ""
    """Words by which a question asks for it; "+" joins words that must both be there."""


MANY, USUALLY_ONE, ONE, FIXED = Holds

ATTRIBUTES = {
    "name": Attribute(ONE, "situation", "is not called/is called {value}", "my+name call+me nickname"),
    "age": Attribute(ONE, "situation", "is not aged/is aged {value}", "age how+old"),
    "birthday": Attribute(
        FIXED,
        "situation",
        "does not have the birthday/has the birthday {value}",
        "birthday when+born year+born date+birth",
    ),
    "birthplace": Attribute(
        FIXED,
        "situation",
        "was not born in/was born in {value}",
        "birthplace where+born city+born town+born country+born place+birth",
    ),
    "origin": Attribute(
        MANY, "situation", "has no roots in/has roots in {value}", "hometown nationality grow+up where+originally"
    ),
    "home": Attribute(
        ONE,
        "situation",
        "does not live in/lives in {value}",
        "live reside address where+based where+home city+based which+city what+city where+move",
    ),
    "housing": Attribute(MANY, "situation", "does not live in/has the housing: {value}", "housing who+live"),
    "employer": Attribute(
        ONE,
        "situation",
        "does not work at/works at {value}",
        "employer employ workplace where+work who+work company still+work work+at work+for where+job",
    ),
    "occupation": Attribute(
        USUALLY_ONE,
        "situation",
        "does not work as/works as {value}",
        "occupation profession job career for+living do+for+work job+title",
    ),
    "school": Attribute(
        USUALLY_ONE, "situation", "does not attend/attends {value}", "school university college where+study"
    ),
    "studies": Attribute(MANY, "situation", "does not study/studies {value}", "study major what+learn"),
    "education": Attribute(MANY, "situation", "does not hold/holds {value}", "degree qualification education"),
    "language": Attribute(MANY, "situation", "does not speak/speaks {value}", "language speak"),
    "relationship": Attribute(ONE, "situation", "is not/is {value}", "married single marital relationship+status"),
    "family": Attribute(MANY, "situation", "has no/has {value}", "family kids children siblings"),
    "pet": Attribute(MANY, "situation", "has no/has a pet: {value}", "pet animal"),
    "vehicle": Attribute(USUALLY_ONE, "situation", "does not drive/drives {value}", "car vehicle what+drive"),
    "owns": Attribute(MANY, "situation", "has no/has {value}"),
    "uses": Attribute(MANY, "preference", "does not use/uses {value}"),
    "likes": Attribute(MANY, "preference", "dislikes/likes {value}"),
    "eats": Attribute(MANY, "preference", "does not eat or drink/eats or drinks {value}", "dietary"),
    "diet": Attribute(USUALLY_ONE, "constraint", "is not/is {value}", "diet dietary"),
    "activity": Attribute(MANY, "situation", "does not do/does {value}", "hobby pastime"),
    "skill": Attribute(MANY, "situation", "lacks the skill:/has the skill: {value}", "skill"),
    "allergy": Attribute(
        MANY, "constraint", "is not allergic to/is allergic to {value}", "allergy allergic intolerance"
    ),
    "health": Attribute(
        MANY,
        "constraint",
        "does not have the condition:/has the condition: {value}",
        "medical health illness diagnosis",
    ),
    "medication": Attribute(MANY, "constraint", "does not take/takes {value}", "medication medicine meds prescription"),
    "trait": Attribute(MANY, "situation", "is not/is {value}"),
    "member": Attribute(MANY, "situation", "does not belong to/belongs to {value}", "member"),
    "constraint": Attribute(MANY, "constraint", "no longer has the limit:/has the limit: {value}"),
    "style": Attribute(MANY, "preference", "does not want replies like this:/wants replies like this: {value}"),
    "project": Attribute(MANY, "situation", "is not busy with/is busy with {value}"),
    "goal": Attribute(MANY, "goal", "does not have the goal:/has the goal: {value}", "goal ambition"),
    "difficulty": Attribute(MANY, "situation", "has no trouble with/has trouble with {value}", "struggle"),
    "decision": Attribute(MANY, "decision", "decided against:/decided: {value}"),
    "commitment": Attribute(MANY, "commitment", "need not/has to {value}"),
    "event": Attribute(MANY, "event", "has never:/{value}"),
    "plan": Attribute(MANY, "event", "does not plan:/plans: {value}"),
    "status": Attribute(ONE, "situation", "is not/is {value}", "status"),
    # Only an assistant has these.
    "opinion": Attribute(MANY, "preference", "does not think:/thinks: {value}"),
    "promise": Attribute(MANY, "commitment", "did not promise to/promised to {value}"),
    "joke": Attribute(MANY, "situation", "does not share the joke:/shares the joke: {value}"),
    # Those with a key are named by it.
    "favourite": Attribute(ONE, "preference", "does not have the favourite {key}:/has the favourite {key}: {value}"),
    "when": Attribute(ONE, "event", "does not have {key}:/has {key}: {value}"),
    "tally": Attribute(ONE, "situation", "does not count {key}:/counts {key}: {value}"),
    "detail": Attribute(ONE, "situation", "does not have {key}:/has {key}: {value}"),
    "relative": Attribute(MANY, "situation", "has no {key} called/has a {key} called {value}"),
}

OF_ASSISTANTS = ("opinion", "promise", "joke")
FIXED_KEYS = frozenset(terms("blood birth maiden eye height"))


def phrase(attribute: str, key: str | None, value: str, negated: bool) -> str:
    denial, _, statement = ATTRIBUTES[attribute].says.partition("/")
    if attribute == "family" and not negated and value.lower() in RELATIONS:
        value = f"{'an' if value[0] in 'aeiou' else 'a'} {value}"
    return (denial + " {value}" if negated else statement).format(key=key, value=value)


def cued_by(said: Iterable[str]) -> list[str]:
    """The attributes that a question with these terms and words asks for."""
    there = frozenset(said)
    return [name for name in ATTRIBUTES if any(cue <= there for cue in cues(name))]


@cache
def cues(attribute: str) -> list[frozenset[str]]:
    """Each way of asking for it, as the terms that must all be there."""
    return [frozenset(terms(word)[0] for word in cue.split("+")) for cue in ATTRIBUTES[attribute].asked_by.split()]
