"""Correcting, forgetting and acknowledging by id. An id's prefix says which feature handed it out."""

from langsyne.activity import control, hints
from langsyne.brief import editing as briefs
from langsyne.brief.editing import BriefEditing
from langsyne.companion import operations as companions
from langsyne.companion.operations import CompanionOperations
from langsyne.facts.operations import FactOperations
from langsyne.journal import forgetting, pins
from langsyne.journal.core import Journal
from langsyne.journal.forgetting import Selection
from langsyne.journal.memories import Scope


class Editing:
    def __init__(
        self, journal: Journal, facts: FactOperations, brief: BriefEditing, companion: CompanionOperations
    ) -> None:
        self._journal = journal
        self._facts = facts
        self._brief = brief
        self._companion = companion

    def correct(self, scope: Scope, id_: str, text: str) -> str:
        if id_.startswith(pins.PREFIX):
            return pins.reword(self._journal, scope, id_, text)
        return self._owner_of(id_).correct(scope, id_, text)

    def forget(self, scope: Scope, selection: Selection) -> int:
        """A caller's own id for a message may look like any of ours, so messages come first."""
        forgotten, id_ = forgetting.forget(self._journal, scope, selection), selection.id
        if selection == Selection(app=selection.app):
            control.unlist(self._journal, scope, selection.app)
        if forgotten or id_ is None or selection != Selection(id_):
            return forgotten
        if id_.startswith(pins.PREFIX):
            return pins.forget(self._journal, scope, id_)
        return self._owner_of(id_).forget(scope, id_)

    def acknowledge(self, scope: Scope, id_: str) -> None:
        if id_.startswith(hints.PREFIX):
            hints.acknowledge(self._journal, scope, id_)
        else:
            (self._companion if id_.startswith(companions.PREFIXES) else self._brief).acknowledge(scope, id_)

    def _owner_of(self, id_: str) -> BriefEditing | CompanionOperations | FactOperations:
        if id_.startswith(companions.PREFIXES):
            return self._companion
        return self._brief if id_.startswith(briefs.PREFIXES) else self._facts
