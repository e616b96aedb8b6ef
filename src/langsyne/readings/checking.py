"""Turning a model's proposals into findings. Each must quote the person, and say no more than its quote does."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from langsyne.errors import UnreadableReply
from langsyne.extraction import dating
from langsyne.extraction.clauses import clauses
from langsyne.extraction.dating import LONGEST_QUOTE, Due
from langsyne.extraction.labels import KEYED
from langsyne.extraction.statement import Claim
from langsyne.facts.topics import Topics
from langsyne.journal.directives import Anchor
from langsyne.journal.readings import Finding
from langsyne.language.date_words import weekday_words
from langsyne.language.sentences import overlap
from langsyne.language.timephrases import find_time_phrases
from langsyne.readings import sense, summaries
from langsyne.readings.prompting import PLAIN_ATTRIBUTES, REMARK_KINDS, Prompt
from langsyne.readings.quoting import Proposal, Quote, Rejected, field, quoted

_MOST = 200  # proposals of each sort
_FURTHEST_DAYS = 1_000
_SELF = ("", "i", "me", "we", "null", "none", "user", "the user", "person", "the person", "speaker", "the speaker")
_MODES = {"changed": "new", "corrected": "fix", "ended": "end"}


class Checked:
    def __init__(self) -> None:
        self.findings: dict[int, list[Finding]] = defaultdict(list)  # by seq
        self.rejections: list[tuple[int | None, str]] = []

    def keep(self, seq: int, finding: Finding, withheld: Topics) -> None:
        """The first proposal for some words stands."""
        if finding.label in withheld.attributes or withheld.touch(finding.text):
            raise Rejected("it is about a topic that must not be learned")
        if not any(each.kind == finding.kind and overlap(each.span, finding.span) for each in self.findings[seq]):
            self.findings[seq].append(finding)


def check(reply: Proposal, prompt: Prompt, withheld: Topics) -> Checked:
    checked = Checked()
    for key, read in (("edits", _edit), ("facts", _fact), ("remarks", _remark)):
        if not isinstance(proposals := reply.get(key) or [], list):
            raise UnreadableReply(f'the LLM\'s reply has "{key}" that is not a list')
        for proposal in proposals[:_MOST]:
            seq = None
            try:
                quote = quoted(proposal if isinstance(proposal, Mapping) else {}, prompt.pieces)
                checked.keep(seq := quote.piece.seq, read(proposal, quote, prompt), withheld)
            except Rejected as reason:
                checked.rejections.append((seq, f"one of the LLM's {key}: {reason}"))
    first = next((piece for piece in prompt.pieces.values() if piece.is_own), None)
    if first and (summary := field(reply, "summary")):
        try:
            finding = summaries.checked(summary, prompt.pieces.values(), first, is_major=reply.get("major") is True)
            checked.keep(first.seq, finding, withheld)
        except Rejected as reason:
            checked.rejections.append((first.seq, f"the LLM's summary: {reason}"))
    return checked


def _fact(proposal: Proposal, quote: Quote, prompt: Prompt) -> Finding:
    attribute, mode = field(proposal, "attribute").lower(), field(proposal, "mode").lower() or "holds"
    if attribute not in (*PLAIN_ATTRIBUTES, *KEYED) or mode not in ("holds", "new", "soon", "past", "not"):
        raise Rejected("its attribute or its mode is not one of ours")
    span = quote.value(proposal)
    subject = None if field(proposal, "subject").lower() in _SELF else quote.named(proposal, "subject")
    key = quote.named(proposal, "key") if attribute in KEYED else None
    known = (each.claim for each in prompt.shown.values() if each.claim and each.claim.mode not in ("not", "never"))
    if mode in ("not", "past") and any(old.attribute == attribute and sense.repeats(old, quote) for old in known):
        raise Rejected("its quote does not deny or end it")
    return _claim(Claim(attribute, quote.text[slice(*span)], span, "", 0, mode, subject, key), quote)


def _edit(proposal: Proposal, quote: Quote, prompt: Prompt) -> Finding:
    """An edit is only another claim, or another remark. The rules of belief decide what it changes."""
    target, action = prompt.shown.get(field(proposal, "id").upper()), field(proposal, "action").lower()
    if target and target.opening and action in ("outcome", "cancelled", "moved"):
        return _remark({**proposal, "kind": action}, quote, prompt, target.opening)
    if not (target and (old := target.claim) and action in _MODES):
        raise Rejected("it names nothing that was shown, or no action of ours")
    if target.speaker != quote.piece.speaker:
        raise Rejected("it edits what another speaker said")
    if action == "ended":
        return _claim(replace(old, span=sense.ending(old, quote), mode="end"), quote)
    sense.require_change(old, quote)
    span = quote.value(proposal)
    return _claim(replace(old, value=quote.text[slice(*span)], span=span, mode=_MODES[action]), quote)


def _claim(claim: Claim, quote: Quote) -> Finding:
    sense.require_borne_out(claim, quote)
    is_dated = claim.mode != "holds" or claim.attribute in ("when", "event", "plan")
    times = find_time_phrases(quote.said, quote.piece.message.at) if is_dated else []
    period = (times[0].period.start, times[0].period.end) if len(times) == 1 else None
    start = max(quote.sentence[0], claim.span[0] - LONGEST_QUOTE // 2)
    words = quote.text[start : min(quote.sentence[1], start + LONGEST_QUOTE)]
    return Finding(
        "claim", claim.attribute, claim.value, claim.span, words, start, claim.mode, claim.subject, claim.key, period
    )


def _remark(proposal: Proposal, quote: Quote, _: Prompt, about: Anchor | None = None) -> Finding:
    """It is widened to whole clauses, lest "going to Paris" be cut from "I'm not going to Paris"."""
    kind, said_at = field(proposal, "kind").lower(), quote.piece.message.at
    if kind not in REMARK_KINDS:
        raise Rejected("its kind is not one of ours")
    whole = [each for each in clauses(quote.text[: quote.sentence[1]]) if overlap(each, quote.span)]
    span = (whole[0][0], whole[-1][1]) if whole else quote.sentence
    if kind != "style":  # which is often asked for
        quote.require_asserted(span)
    text, due = dating.quoted(" ".join(quote.text[slice(*span)].split()), said_at, {kind: 1})
    if due is None and quote.is_foreign:  # our own dates are English
        due = _models_date(proposal, said_at)
    return Finding("remark", kind, text, span, key=due and due.words, period=due and due[:2], about=about)


def _models_date(proposal: Proposal, said_at: datetime) -> Due | None:
    with suppress(ValueError):
        start = datetime.combine(date.fromisoformat(field(proposal, "date")), time(), said_at.tzinfo)
        if 0 <= start.toordinal() - said_at.toordinal() < _FURTHEST_DAYS:
            return Due(start, start + timedelta(days=1), weekday_words(start))
    return None
