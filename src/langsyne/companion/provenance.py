"""Which messages a note came from. A model does not say, and forgetting needs to know."""

from collections.abc import Sequence

from langsyne.journal.core import Journal
from langsyne.journal.listing import latest_said
from langsyne.journal.memories import Scope
from langsyne.language.words import terms
from langsyne.recall.filters import SAID
from langsyne.recall.recaller import Recaller
from langsyne.recall.request import Request

_LATEST, _FOUND = 20, 10
_LAST_SAID, _NEAREST = 3, 2
_READ = 10_000  # characters of each


def sources(journal: Journal, recaller: Recaller, scope: Scope, text: str, *, of_itself: bool) -> list[str]:
    """The fewest messages that hold its words: of the latest, and of any that a search for it finds.

    Where they leave most of it unexplained it is a paraphrase, and the person's latest messages count too,
    and those nearest to it in meaning.
    """
    latest = latest_said(journal, scope, _LATEST)[::-1]
    found = recaller.answer(scope, Request(text, filters=SAID, limit=_FOUND, keywords_only=True, with_context=0)).recall
    said = [(each.id, each.speaker, each.text) for each in latest]
    said += [(each.message_id, each.speaker, each.text) for each in found.evidence or found.nearest]
    wanted = set(terms(text))
    unexplained, chosen = set(wanted), []
    for by_assistant in (of_itself, not of_itself):  # an echo is no source
        side = [(id_, words) for id_, speaker, words in said if (speaker == "assistant") == by_assistant]
        chosen += _cover(unexplained, side)
    if 2 * len(unexplained) > len(wanted) or not chosen:
        near = recaller.answer(scope, Request(text, filters=SAID, limit=_NEAREST, with_context=0)).recall
        chosen += [each.id for each in latest if each.role == "user"][:_LAST_SAID]
        chosen += [each.message_id for each in near.evidence]
    return list(dict.fromkeys(chosen))


def holding(journal: Journal, scope: Scope, words: str) -> list[str]:
    """Of the latest messages, the first of the person's that holds these words."""
    wanted, latest = set(terms(words)), latest_said(journal, scope, _LATEST)
    own = (each for each in latest if each.role == "user")
    return [each.id for each in own if wanted and wanted <= set(terms(each.text[:_READ]))][:1]


def _cover(unexplained: set[str], said: Sequence[tuple[str, str]]) -> list[str]:
    """It takes what it explains out of `unexplained`."""
    holds, chosen = {id_: unexplained.intersection(terms(text[:_READ])) for id_, text in said}, []
    while holds and unexplained & holds[best := max(holds, key=lambda id_: len(holds[id_] & unexplained))]:
        chosen.append(best)
        unexplained -= holds[best]
    return chosen
