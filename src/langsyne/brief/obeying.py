"""What a correction, or a deletion under format 0001, does to the remarks that it points at."""

from dataclasses import replace

from sqlalchemy import Connection, select

from langsyne.brief.remarks import RETOLD, Remark
from langsyne.extraction.dating import Due, dated
from langsyne.extraction.labels import OPENING
from langsyne.facts.rows import origin_of
from langsyne.journal.directives import Directive
from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import Message
from langsyne.language.date_words import weekday_words
from langsyne.storage.schema import messages

EDITS = ("correct", "reword", "unlearn")  # in the order in which they are obeyed


def obey(connection: Connection, memory: MemoryRow, edit: Directive, said: dict[str, list[Remark]]) -> list[Remark]:
    """Changes `said`, which holds each message's remarks, and returns those that are gone."""
    target, *notes = edit.anchors
    own = said[target.message_id]
    struck = [remark for remark in own if target.overlaps(remark.anchor)]
    own[:] = [remark for remark in own if remark not in struck]
    if not notes or (edit.kind == "reword" and not notes[0].end):
        return struck
    note_id = notes[0].message_id
    both = select(messages).where(messages.c.memory_id == memory.id, messages.c.id.in_((target.message_id, note_id)))
    rows = {row.id: row for row in connection.execute(both)}
    note, heard_in_note = rows[note_id], said.pop(note_id, [])
    if target.start == target.end:
        origin = origin_of(rows[target.message_id], memory)
        own.append(Remark(origin, (1, 1), note.text, {RETOLD: 1}, verbatim=False, reworded_by=note.seq))
    elif struck and (mended := _mended(struck[0], edit, Message.of(note, memory.settings), heard_in_note)):
        own.append(replace(mended, reworded_by=note.seq))
        return struck[1:]
    return struck


def _mended(remark: Remark, edit: Directive, note: Message, heard_in_note: list[Remark]) -> Remark | None:
    """A correction that is only a date moves a dated remark. Any other replaces its words, or for a fact voids it."""
    text, due = dated(note.text, note.at, "future" if remark.due else None)
    if remark.due and not due:
        text, due = _dated_in_the_past(note, remark) or (text, due)
    if due and remark.due and (edit.kind == "correct" or text.strip(" .") == f"[{due.words}]"):
        return replace(remark, text=remark.text.replace(f"[{remark.due.words}]", f"[{due.words}]"), due=due)
    if edit.kind == "correct":
        return None
    kind = remark.likeliest()
    if kind in OPENING and any(each.chance("cancelled", "outcome") > 0.6 for each in heard_in_note):
        kind = "news"  # "It was called off" leaves nothing to follow up
    chances = {kind: 1.0, "major": remark.chance("major")}
    return replace(remark, text=text, due=due or remark.due, chances=chances, context="", verbatim=False)


def _dated_in_the_past(note: Message, remark: Remark) -> tuple[str, Due] | None:
    """The right date may have passed since the remark was made."""
    phrase = next((each for each in note.times_named if each.period.end > remark.origin.at), None)
    if phrase is None:
        return None
    due = Due(phrase.period.start, phrase.period.end, weekday_words(phrase.period.start))
    return f"{note.text[: phrase.span[0]]}[{due.words}]{note.text[phrase.span[1] :]}", due
