"""Messages that may be on a topic without naming it. A preview shows them, and they are never deleted on a guess."""

from collections.abc import Collection

from langsyne.editing.request import Request
from langsyne.editing.results import Passage
from langsyne.facts.attributes import cued_by
from langsyne.journal.memories import Scope
from langsyne.language.encoder import PASSAGE_TOKENS
from langsyne.language.models import DefaultEncoder
from langsyne.language.words import terms
from langsyne.recall import request as recalls
from langsyne.recall.filters import Filters
from langsyne.recall.recaller import Recaller
from langsyne.recall.results import Evidence

_CONSIDERED = 30  # messages
_NEAR = 0.2  # cosine; lower than for withholding a topic, since showing too much costs little


class Related:
    def __init__(self, recaller: Recaller, encoder: DefaultEncoder | None) -> None:
        self._recaller = recaller
        self._encoder = encoder

    def find(self, scope: Scope, request: Request, going: Collection[str]) -> list[Passage]:
        """The likeliest first."""
        chosen = request.selection
        filters = Filters(since=chosen.since, until=chosen.until, app=chosen.app, where=request.where)
        asked = recalls.Request(request.about or "", None, filters, _CONSIDERED, without=going, with_context=0)
        found = self._recaller.answer(scope, asked).recall
        return [
            Passage(item.message_id, item.speaker, item.at, item.text, item.text)
            for item in found.evidence or found.nearest
            if chosen.conversation in (None, item.conversation) and self._may_be_on(request, item)
        ]

    def _may_be_on(self, request: Request, item: Evidence) -> bool:
        attributes = cued_by(request.topic)
        if not request.topic.isdisjoint(terms(item.text)) or any(fact.attribute in attributes for fact in item.facts):
            return True
        if not (self._encoder and self._encoder.is_at_hand):
            return False
        encode = self._encoder.fetch().encode
        topic, said = (encode(text, max_tokens=PASSAGE_TOKENS) for text in (request.about or "", item.text))
        return any(float(one.pooled @ other.pooled) >= _NEAR for one in topic for other in said)
