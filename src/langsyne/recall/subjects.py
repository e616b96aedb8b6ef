"""Whom a question is about."""

from dataclasses import dataclass, field

from langsyne.extraction.mentions import RELATIONS, Relation
from langsyne.facts import slots
from langsyne.facts.entities import PERSON, Being
from langsyne.facts.ledger import Ledger
from langsyne.language.words import fold
from langsyne.recall.query import Query

_BEFORE_A_SUBJECT = ("does", "did", "is", "has", "was", "would")
_FIRST_PERSON = frozenset(("i", "i'm", "i've", "we"))


@dataclass(slots=True)
class Subjects:
    beings: list[Being] = field(default_factory=list)
    known: list[int] = field(default_factory=list)
    """The places of the words that name them."""
    unknown: list[int] = field(default_factory=list)
    """The places of the words that name someone of whom no claim was read."""


def subjects_of(query: Query, ledger: Ledger) -> Subjects:
    entities, spellings = ledger.entities, query.folded
    aliases = {part for alias in ledger.settings.aliases for part in fold(alias).split()}
    found = Subjects()
    for place, word in enumerate(query.words):
        if not word.terms or query.is_spent(word):
            continue
        bare = spellings[place].removesuffix("'s")
        owned = not {"my", "our"}.isdisjoint(spellings[max(place - 2, 0) : place])
        if relation := RELATIONS.get(bare) if owned else None:
            if _is_part_of_a_name(query, place, ledger):
                continue
            beings = _in_role(relation, ledger)
        else:
            beings = entities.called(bare) + entities.called(" ".join(spellings[place : place + 2]))
            beings = [entities.person] if bare in aliases else beings
        if beings:
            found.beings += beings
            found.known.append(place)
        elif relation or _is_someones_name(query, place):
            found.unknown.append(place)
    if not _FIRST_PERSON.isdisjoint(spellings) or not (found.beings or found.unknown):
        found.beings.append(entities.person)
    found.beings = list(dict.fromkeys(found.beings))
    return found


def _in_role(relation: Relation, ledger: Ledger) -> list[Being]:
    """A lurcher may be "my dog", any animal "my pet", and a son "my child"."""
    entities = ledger.entities
    if exact := entities.in_role(PERSON, relation.name):
        return exact
    if relation.name == "child":
        return entities.in_role(PERSON, "son") + entities.in_role(PERSON, "daughter")
    pets = ledger.beliefs.under(entities.person, ["[pet]"]) if relation.pronoun == "pet" else []
    kinds = {fold(pet.value).split()[-1] for pet in pets if not pet.negated}
    unlisted = {kind for kind in kinds if kind not in RELATIONS and kind.removesuffix("s") not in RELATIONS}
    if relation.name == "pet":
        kinds |= {each.name for each in RELATIONS.values() if each.pronoun == "pet"}
    fitting = kinds if relation.name == "pet" else unlisted
    return [being for kind in sorted(fitting) for being in entities.in_role(PERSON, kind)]


def _is_part_of_a_name(query: Query, place: int, ledger: Ledger) -> bool:
    """As "dentist" is in "my dentist appointment"."""
    pair = {term for word in query.words[place : place + 2] for term in word.terms}
    near = ledger.beliefs.under(ledger.entities.person, query.words[place].terms)
    keys = (slots.key_terms(belief) for belief in near if belief.key and belief.attribute != "relative")
    return not query.folded[place].endswith("'s") and any(key and (key <= pair or pair <= key) for key in keys)


def _is_someones_name(query: Query, place: int) -> bool:
    spelling = query.spelling(query.words[place])
    stands_as_subject = query.folded[place - 1] in _BEFORE_A_SUBJECT or query.folded[place].endswith("'s")
    return place > 0 and spelling[0].isupper() and spelling[1:2].islower() and stands_as_subject
