"""Correcting, deleting and acknowledging what a brief holds. Each edit is a directive, so consolidation keeps it."""

from collections.abc import Sequence

from langsyne.brief import periods, remarks
from langsyne.brief.consolidating import Consolidated, Consolidator
from langsyne.brief.digest import Item, Matter
from langsyne.brief.views import Views
from langsyne.errors import InvalidInput
from langsyne.journal import directives, forgetting, memories, writing
from langsyne.journal.core import Journal
from langsyne.journal.directives import Anchor, Directive, Kind
from langsyne.journal.forgetting import Selection
from langsyne.journal.memories import MemoryRow, Scope

PREFIXES = (remarks.PREFIX, periods.PREFIX)


class BriefEditing:
    def __init__(self, journal: Journal, consolidator: Consolidator, views: Views) -> None:
        self._journal = journal
        self._consolidator = consolidator
        self._views = views

    def acknowledge(self, scope: Scope, id_: str) -> None:
        matters = self._views.current(scope, None).digest.matters
        if matter := next((each for each in matters if each.id == id_), None):
            writing.direct(self._journal, scope, self._directives("acknowledge", [Anchor(*matter.anchors[-1])]))
        elif not self._has_closed(scope, id_):
            raise InvalidInput(f"there is no follow-up with the id {id_!r}")

    def forget(self, scope: Scope, id_: str) -> int:
        """Its messages stay, but its words are not learned from again."""
        anchors = self._anchors(scope, id_)
        self._forget_corrections(scope, anchors)
        writing.direct(
            self._journal, scope, self._directives("omit" if id_.startswith(periods.PREFIX) else "unlearn", anchors)
        )
        return int(bool(anchors))

    def correct(self, scope: Scope, id_: str, text: str) -> str:
        if not (anchors := self._anchors(scope, id_)) or (memory := self._memory(scope)) is None:
            raise InvalidInput(f"the brief has no item with the id {id_!r}")
        draft, note = writing.correction(text, memory.settings, self._journal.clock())
        self._forget_corrections(scope, anchors)
        # The note's words take the first one's place, and none of them the others'.
        first, *others = anchors
        pairs = [(other, Anchor(note.id, 0, 0)) for other in others if not other.overlaps(first)]
        pairs.append((first, Anchor(note.id, 0, len(note.text))))
        writing.add(
            self._journal, scope, [draft], given=[Directive("reword", note.recorded_at, pair) for pair in pairs]
        )
        return note.id

    def _anchors(self, scope: Scope, id_: str) -> list[Anchor]:
        """A timeline entry stands for whole messages, which an empty span means."""
        if id_.startswith(periods.PREFIX):
            made = self._consolidated(scope)
            found = (
                [Anchor(each.origin.message_id, 0, 0) for each in periods.remarks_under(id_, made.days)] if made else []
            )
        else:
            digest = self._views.current(scope, None).digest
            held: list[Item | Matter] = [*digest.items, *digest.matters]
            found = [Anchor(*anchor) for each in held if each.id == id_ for anchor in each.anchors]
        return list(dict.fromkeys(found))

    def _consolidated(self, scope: Scope) -> Consolidated | None:
        memory = self._memory(scope)
        return self._consolidator.consolidate(memory.id) if memory else None

    def _has_closed(self, scope: Scope, id_: str) -> bool:
        made = self._consolidated(scope)
        return made is not None and any(each.id == id_ for each in made.dropped)

    def _forget_corrections(self, scope: Scope, anchors: Sequence[Anchor]) -> None:
        """Earlier ones of the same item, lest what was learned from them outlive it."""
        with self._journal.database.read() as connection:
            memory = memories.find(connection, scope)
            given = directives.of_memory(connection, memory, anchored=True) if memory else []
        for directive in given:
            if directive.kind == "reword" and directive.anchors[0] in anchors:
                forgetting.forget(self._journal, scope, Selection(directive.anchors[1].message_id))

    def _directives(self, kind: Kind, anchors: Sequence[Anchor]) -> list[Directive]:
        return [Directive(kind, self._journal.clock(), (anchor,)) for anchor in anchors]

    def _memory(self, scope: Scope) -> MemoryRow | None:
        with self._journal.database.read() as connection:
            return memories.find(connection, scope)
