"""Turning a model's proposals into findings. Each must quote the person, and say no more than its quote does."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from langsyne.brief.noticing.dating import Due, dated, weekday_words
from langsyne.brief.noticing.writer import LONGEST, lean_of
from langsyne.brief.remarks import SUMMARY
from langsyne.errors import UnreadableReply
from langsyne.facts.attributes import ATTRIBUTES, Holds
from langsyne.facts.claims import Claim
from langsyne.facts.mentions import RELATIONS
from langsyne.facts.reading import voices
from langsyne.facts.reading.labels import KEYED
from langsyne.journal import checks
from langsyne.journal.directives import Anchor
from langsyne.journal.readings import Finding
from langsyne.language.english import is_foreign
from langsyne.language.scrubbing import scrub
from langsyne.language.sentences import Span, overlap, sentences, shortened
from langsyne.language.timephrases import find_time_phrases
from langsyne.language.words import terms
from langsyne.readings.backlog import Piece
from langsyne.readings.prompting import PLAIN_ATTRIBUTES, REMARK_KINDS, Prompt

_MOST = 200  # proposals of each sort
_LONGEST_VALUE = 100
_LONGEST_SUMMARY = 400
_GROUNDED = 0.35  # the share of a summary's words that the conversation must hold
_SELF = frozenset(("", "i", "me", "null", "none", "user", "person", "the person", "speaker", "the speaker"))
_MODES = {"changed": "new", "corrected": "fix", "ended": "end"}
_DENIAL = re.compile(r"\b(?:no|not|never|without|hate|dislike|avoid|dont|cant)\b|n['’]t\b", re.IGNORECASE)
_CHANGE = re.compile(
    r"\b(?:no|not|never|any ?more|now|new|instead|left|quit|stopp?|sold|g[ai]ve|ended|over|died|lost|finish|mov|switch"
    r"|chang|start|join|meant|actually|sorry|wrong|used to|broke|retired|fired|cancel)|n['’]t\b",
    re.IGNORECASE,
)
_OF_ANOTHER = re.compile(
    rf"\b(?:s?he|my (?:\w+ )?(?:{'|'.join(RELATIONS)}))\b(?!.*\b(?:i|me|we|us|my)\b)", re.IGNORECASE
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|\d[\d.,]*")


class Rejected(Exception):
    """Its message is one of our own reasons, fit for the audit trail."""


class _Quote(NamedTuple):
    piece: Piece
    span: Span
    sentence: Span

    @property
    def text(self) -> str:
        return self.piece.message.text

    @property
    def said(self) -> str:
        return self.text[slice(*self.sentence)]


class Checked(NamedTuple):
    findings: dict[int, list[Finding]]
    """By seq."""
    rejections: list[tuple[int | None, str]]


def check(reply: Mapping[str, Any], prompt: Prompt) -> Checked:
    checked = Checked(defaultdict(list), [])
    readers: dict[str, Callable[[Mapping[str, Any], _Quote, Prompt], Finding]] = {
        "edits": _edit,
        "facts": _fact,
        "remarks": _remark,
    }
    for key, read in readers.items():
        if not isinstance(proposals := reply.get(key) or [], list):
            raise UnreadableReply(f'the LLM\'s reply has "{key}" that is not a list')
        for proposal in proposals[:_MOST]:
            quote = None
            try:
                quote = _quote(proposal, prompt)
                finding, own = read(proposal, quote, prompt), checked.findings[quote.piece.seq]
                if not any(each.kind == finding.kind and overlap(each.span, finding.span) for each in own):
                    own.append(finding)
            except Rejected as reason:
                checked.rejections.append((quote and quote.piece.seq, f"one of the LLM's {key}: {reason}"))
    if summary := _words(reply, "summary"):
        first = next((each for each in prompt.pieces.values() if each.message.role != "assistant"), None)
        if first and _is_grounded(summary, prompt):
            text, _ = dated(shortened(scrub(summary), _LONGEST_SUMMARY), first.message.at, None)
            kinds = f"{SUMMARY} major" if reply.get("major") is True else SUMMARY
            checked.findings[first.seq].append(Finding("remark", kinds, text, (first.span[0], first.span[0])))
        else:
            checked.rejections.append((first and first.seq, "the LLM's summary: it tells of things that were not said"))
    return checked


def _quote(proposal: object, prompt: Prompt) -> _Quote:
    """Models misnumber messages, so the quote is looked for in the others too."""
    if not isinstance(proposal, Mapping) or not (words := _words(proposal, "quote")):
        raise Rejected("it has no quote")
    named = (piece for number, piece in prompt.pieces.items() if str(number) == str(proposal.get("message")))
    own = (piece for piece in prompt.pieces.values() if piece.message.role != "assistant")
    for piece in (*named, *own, *prompt.pieces.values()):
        if span := _find(words.strip('"“” ').rstrip(".!"), piece.message.text, piece.span):
            if piece.message.role == "assistant":
                raise Rejected("it quotes the assistant")
            if any(overlap(span, frame) and frame[0] <= span[0] for frame in voices.borrowed(piece.message.text)):
                raise Rejected("it quotes a what-if, fiction or pasted text")
            around = [each for each in sentences(piece.message.text) if overlap(each, span)]
            return _Quote(piece, span, (around[0][0], around[-1][1]))
    raise Rejected("no message holds its quote")


def _fact(proposal: Mapping[str, Any], quote: _Quote, _: Prompt) -> Finding:
    attribute, mode = _words(proposal, "attribute").lower(), _words(proposal, "mode").lower() or "holds"
    if attribute not in (*PLAIN_ATTRIBUTES, *KEYED) or mode not in ("holds", "new", "soon", "past", "not"):
        raise Rejected("its attribute or its mode is not one of ours")
    span = _value(proposal, quote)
    subject = None if _words(proposal, "subject").lower() in _SELF else _named(proposal, "subject", quote)
    before = re.split(r"[,;]|\b(?:and|but)\b", quote.text[quote.sentence[0] : span[0]])[-1]
    if not is_foreign(quote.said):
        if subject is None and _OF_ANOTHER.search(before):
            raise Rejected("it gives the person what was said of someone else")
        if mode != "not" and _DENIAL.search(before) and ATTRIBUTES[attribute].kind != "constraint":
            raise Rejected("its quote denies it")
        if mode in ("not", "past") and not (
            _DENIAL.search(quote.said) or _CHANGE.search(quote.said) or "ed " in before or "was" in before
        ):
            raise Rejected("its quote does not deny or end it")
    key = _named(proposal, "key", quote) if attribute in KEYED else None
    return _claim(Claim(attribute, quote.text[slice(*span)], span, "", 0, mode, subject, key), quote)


def _edit(proposal: Mapping[str, Any], quote: _Quote, prompt: Prompt) -> Finding:
    """An edit is only another claim, or another remark. The rules of belief decide what it changes."""
    target, action = prompt.shown.get(_words(proposal, "id").upper()), _words(proposal, "action").lower()
    if target and target.opening and action in ("outcome", "cancelled", "moved"):
        return _remark({**proposal, "kind": action}, quote, prompt, target.opening)
    if not (target and (old := target.claim) and action in _MODES):
        raise Rejected("it names nothing that was shown, or no action of ours")
    named = set(terms(f"{old.value} {old.key or ''}")) & set(terms(quote.said))
    is_single = ATTRIBUTES[old.attribute].holds is not Holds.MANY
    if not (is_foreign(quote.said) or _CHANGE.search(quote.said)) or not (named or is_single):
        raise Rejected("its quote states no such change")
    span = quote.span if action == "ended" else _value(proposal, quote)
    value = old.value if action == "ended" else quote.text[slice(*span)]
    return _claim(Claim(old.attribute, value, span, "", 0, _MODES[action], old.subject, old.key), quote)


def _remark(proposal: Mapping[str, Any], quote: _Quote, _: Prompt, about: Anchor | None = None) -> Finding:
    kind, said_at = _words(proposal, "kind").lower(), quote.piece.message.at
    if kind not in REMARK_KINDS:
        raise Rejected("its kind is not one of ours")
    if kind != "style":
        _require_asserted(quote.span, quote)
    text, due = dated(shortened(quote.text[slice(*quote.span)], LONGEST), said_at, lean_of({kind: 1}))
    if due is None and is_foreign(quote.said):  # our own dates are English
        with suppress(ValueError):
            start = datetime.combine(date.fromisoformat(_words(proposal, "date")), time(), said_at.tzinfo)
            if 0 <= start.toordinal() - said_at.toordinal() < 1_000:
                due = Due(start, start + timedelta(days=1), weekday_words(start))
    return Finding("remark", kind, text, quote.span, key=due and due.words, period=due and due[:2], about=about)


def _claim(claim: Claim, quote: _Quote) -> Finding:
    is_dated = claim.mode != "holds" or claim.attribute in ("when", "event", "plan")
    times = find_time_phrases(quote.said, quote.piece.message.at) if is_dated else []
    period = (times[0].period.start, times[0].period.end) if len(times) == 1 else None
    start = max(quote.sentence[0], claim.span[0] - LONGEST // 2)
    words = quote.text[start : min(quote.sentence[1], start + LONGEST)]
    return Finding(
        "claim", claim.attribute, claim.value, claim.span, words, start, claim.mode, claim.subject, claim.key, period
    )


def _value(proposal: Mapping[str, Any], quote: _Quote) -> Span:
    span = _find(_words(proposal, "value").rstrip("."), quote.text, quote.sentence)
    if span is None or span[1] - span[0] > _LONGEST_VALUE:
        raise Rejected("its value is not a few words of its quote")
    _require_asserted(span, quote)
    return span


def _require_asserted(span: Span, quote: _Quote) -> None:
    opening = quote.text[slice(*span)][:30].partition(",")[0]
    is_asked = quote.said[-1] in "?？" and not any(opening in clause for clause in voices.assertions(quote.said))
    if is_asked or any(overlap(span, frame) for frame in voices.borrowed(quote.text) if frame[0] <= span[0]):
        raise Rejected("its quote asks or supposes, and does not assert")


def _named(proposal: Mapping[str, Any], field: str, quote: _Quote) -> str:
    span = _find(_words(proposal, field), quote.text, quote.piece.span)
    if span is None or span[1] - span[0] > _LONGEST_VALUE:
        raise Rejected(f"its {field} is not in the message")
    return quote.text[slice(*span)]


def _is_grounded(summary: str, prompt: Prompt) -> bool:
    """Its names and numbers were all in the prompt, and a fair share of its words in the conversation."""
    said = {term for piece in prompt.pieces.values() for term in terms(piece.message.text[slice(*piece.span)])}
    names, own = set(terms(" ".join(_NAME.findall(summary)))), set(terms(summary))
    return names <= set(terms(prompt.text)) and bool(own) and len(own & said) >= _GROUNDED * len(own)


def _find(words: str, text: str, within: Span) -> Span | None:
    """Whole words, whatever their case, spacing and apostrophes."""
    if not (parts := words.split()) or len(words) > 2_000:
        return None
    pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(part)) for part in parts)
    found = re.compile(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", re.IGNORECASE).search(text, *within)
    return found.span() if found else None


def _words(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    return checks.storable(str(value)).strip() if isinstance(value, str | int | float) else ""
