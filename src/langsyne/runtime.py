"""The parts of an open store, wired together. The two facades share one of these."""

import os
import time
from datetime import UTC, datetime, timedelta
from typing import Literal

from langsyne.activity.errors import ErrorsSeen
from langsyne.brief.consolidating import Consolidator
from langsyne.brief.editing import BriefEditing
from langsyne.brief.noticing.writer import RemarkWriter
from langsyne.brief.operations import BriefOperations
from langsyne.brief.upkeep import Upkeep
from langsyne.brief.views import Views
from langsyne.companion.operations import CompanionOperations
from langsyne.companion.outreach.delivery import Delivery
from langsyne.companion.outreach.webhook import Webhook
from langsyne.companion.upkeep import CompanionUpkeep
from langsyne.dialogue.prompting import Prompter
from langsyne.dialogue.resent.fingerprints import Fingerprints
from langsyne.dialogue.summaries import Summaries
from langsyne.facts.feature import Facts
from langsyne.facts.operations import FactOperations
from langsyne.facts.reading.local import LocalReader
from langsyne.facts.rows import ClaimWriter
from langsyne.facts.topics import Screen, withheld_from
from langsyne.journal import checks, forgetting, retention
from langsyne.journal.core import CONSOLIDATE, LEARN, Journal
from langsyne.journal.following import Follower, Learning
from langsyne.journal.listing import Listing, Place, Wanted, listing
from langsyne.journal.live_chat import LiveChat
from langsyne.journal.memories import Scope
from langsyne.journal.metering import Meter, Meters
from langsyne.language.llm import LLM
from langsyne.language.models import DEFAULT_ENCODER, EncoderSource
from langsyne.recall.recaller import Recaller
from langsyne.search.feature import Search
from langsyne.search.salience import Uses
from langsyne.search.vectors import Vectoriser
from langsyne.storage.database import Database
from langsyne.storage.jobs import Clock, JobKind, JobQueue, of_memories
from langsyne.storage.locations import open_database
from langsyne.storage.schema import jobs
from langsyne.storage.worker import Worker

Location = str | os.PathLike[str]
EncoderChoice = str | os.PathLike[str] | Literal[False]

_CATCH_UP_SECONDS = 30.0


class Runtime:
    def __init__(
        self,
        location: Location | None,
        encoder: EncoderChoice | None,
        clock: Clock | None,
        llm: LLM | None,
        llm_account: str | None,
        webhook: Webhook | None,
        account: str,
    ) -> None:
        self.encoder = _encoder_source(encoder)
        self.database = open_database(location)
        now = _shared(clock, self.database)
        self.jobs = JobQueue(self.database, now)
        search, facts = Search(), Facts(now)
        reader = LocalReader(self.encoder) if self.encoder else None
        self.journal = Journal(self.database, self.jobs, now, [search, facts])
        self.indexes, uses = search.indexes, Uses(self.database)
        self.recaller = Recaller(self.journal, search.indexes, uses, facts.ledgers, self.encoder)
        self.facts = FactOperations(self.journal, facts.ledgers, reader)
        consolidator = Consolidator(self.journal, facts.ledgers, reader)
        views = Views(self.journal, consolidator)
        upkeep = Upkeep(self.journal, consolidator, views)
        self.journal.features.append(upkeep)
        self.briefs = BriefOperations(self.journal, views)
        self.brief_editing = BriefEditing(self.journal, consolidator, views)
        summaries = Summaries(self.journal, facts.ledgers)
        self.journal.features.extend([summaries, Fingerprints(), ErrorsSeen()])
        self.companion = CompanionOperations(self.journal, views, self.recaller, self.facts, self.brief_editing)
        companion_upkeep = CompanionUpkeep(self.journal, self.companion.mind)
        upkeep.afterwards.append(companion_upkeep.after_digest)
        self.prompter = Prompter(self.journal, self.briefs, self.recaller, summaries, self.companion.mind)

        kinds, preparations = [forgetting.purge_job(self.journal), retention.job(self.journal)], []
        screen = Screen(reader)
        if self.encoder and reader:
            followers: list[Follower] = [Vectoriser(self.encoder), ClaimWriter(reader), RemarkWriter(reader)]
            learning = Learning(self.journal, followers, screen)
            kinds += [JobKind(LEARN, learning.step), learning.sweep.job, upkeep.job, summaries.job]
            preparations.append(learning.notice_changes)
        self.live_chat = LiveChat(self.database)
        self._meters = Meters(self.journal, llm, self.live_chat, llm_account) if llm else None
        slow = [Delivery(self.journal, self.companion.outbox, webhook, account).job] if webhook else []
        if self._meters:
            from langsyne.companion.thinking.job import Thinking  # a store with no LLM starts sooner without these
            from langsyne.readings.job import LLMReading

            reading = LLMReading(self.journal, self._meters, facts.ledgers, views, screen)
            self.journal.features.append(reading)
            kinds += [reading.job, reading.sweep.job]
            preparations.append(reading.notice_backlog)
            slow.append(Thinking(self.journal, self._meters, self.companion.mind, self.recaller, screen).job)
        for job in slow:
            sweep, begin = companion_upkeep.offer(job)
            kinds += [job, sweep]
            preparations.append(begin)
        self.worker = Worker(self.jobs, kinds, preparations, [uses.write, self.live_chat.tell_others])

    def meter(self, account: str) -> Meter | None:
        """None if the account has no LLM here."""
        return self._meters.of(account) if self._meters and self._meters.serves(account) else None

    def listing(self, scope: Scope, wanted: Wanted, after: Place | None = None, limit: int | None = None) -> Listing:
        found = listing(self.journal, scope, wanted, after, limit)
        if wanted.withhold:
            return found._replace(messages=list(map(withheld_from(self.database, scope).veil, found.messages)))
        return found

    def catch_up(self, scope: Scope) -> None:
        """Learn from what was said in a memory, without waiting for an LLM."""
        learning = jobs.c.kind.in_((LEARN, CONSOLIDATE))
        self.worker.settle(of_memories(scope.condition) & learning, _CATCH_UP_SECONDS)

    def close(self) -> None:
        self.worker.stop()
        self.database.close()


def _encoder_source(choice: EncoderChoice | None) -> EncoderSource | None:
    if choice is None:
        choice = os.environ.get("LANGSYNE_ENCODER") or DEFAULT_ENCODER
    if choice is False or choice == "none":
        return None
    return EncoderSource(
        checks.name("encoder", os.fspath(choice) if isinstance(choice, os.PathLike) else choice, 4_096)
    )


def _shared(clock: Clock | None, database: Database) -> Clock:
    """Real time is the database's, so that nodes agree on the order of turns and on what has expired."""
    if clock is None:
        return lambda: datetime.fromtimestamp(database.time(), UTC)

    def now() -> datetime:
        moment = checks.in_zone(checks.moment("the clock's time", clock()), UTC)
        is_simulated = abs(moment.timestamp() - time.time()) > 1
        return moment if is_simulated else moment + timedelta(seconds=database.skew)

    return now
