"""The public sets as histories with questions, and loading them into a store.

Ids are opaque: the sets' own would tell the system where the answers are.
"""

import argparse
import gzip
import hashlib
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import langsyne

PERSON = "subject"


@dataclass(frozen=True)
class Question:
    text: str
    now: datetime
    kind: str
    gold: list[str]
    """Message ids for LoCoMo, conversations for LongMemEval."""
    answer: str
    answerable: bool
    gold_messages: tuple[str, ...] = ()
    """For LongMemEval, the turns that hold the answer, oldest first."""


@dataclass(frozen=True)
class History:
    name: str
    messages: list[dict[str, Any]]
    questions: list[Question]
    held_out: bool


def opaque(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def read_json(file: Path) -> Any:
    return json.loads(gzip.decompress(file.read_bytes()))


def is_held_out(place: int) -> bool:
    """Two in every five, by place in the set. Nothing is fitted or tuned on them."""
    return place % 5 in (1, 3)


def locomo(data: Path) -> Iterator[History]:
    for place, record in enumerate(read_json(data / "locomo.json.gz")):
        messages = []
        for session, turns in record["conversation"].items():
            if isinstance(turns, list):
                when = record["conversation"][f"{session}_date_time"]
                at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
                messages += [
                    {"id": opaque(turn["dia_id"]), "role": "user", "name": turn["speaker"], "content": _captioned(turn)}
                    | {"at": at, "conversation": opaque(session)}
                    for turn in turns
                ]
        ids, now = {message["id"] for message in messages}, messages[-1]["at"] + timedelta(days=1)
        questions = []
        for item in record["qa"]:
            gold = sorted(ids & {opaque(turn) for turn in re.findall(r"D\d+:\d+", " ".join(item["evidence"]))})
            if gold:
                kind, answer = str(item["category"]), str(item.get("answer", ""))
                questions.append(Question(item["question"], now, kind, gold, answer, answerable=kind != "5"))
        yield History(f"locomo-{place}", messages, questions, is_held_out(place))


def _captioned(turn: dict[str, Any]) -> str:
    return str(turn["text"]) + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else "")


def longmemeval(data: Path) -> Iterator[History]:
    def moment(text: str) -> datetime:
        return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)

    for place, file in enumerate(sorted((data / "longmemeval").glob("*.json.gz"))):
        record = read_json(file)
        parts = (record[f"haystack_{part}"] for part in ("session_ids", "dates", "sessions"))
        sessions = list(zip(*parts, strict=True))
        messages = [
            {"id": opaque(session, number), "role": turn["role"], "content": turn["content"]}
            | {"at": moment(when), "conversation": opaque(session)}
            for session, when, turns in sessions
            for number, turn in enumerate(turns)
        ]
        question = Question(
            text=record["question"],
            now=moment(record["question_date"]),
            kind=record["question_type"],
            gold=sorted({opaque(session) for session in record["answer_session_ids"]}),
            answer=str(record["answer"]),
            answerable=not record["question_id"].endswith("_abs"),
            gold_messages=tuple(
                opaque(session, number)
                for session, _, turns in sorted(sessions, key=lambda each: each[1])
                for number, turn in enumerate(turns)
                if turn.get("has_answer")
            ),
        )
        yield History(f"longmemeval-{place}", messages, [question], is_held_out(place))


def beam(data: Path) -> Iterator[History]:
    """With only the questions about a contradiction."""
    for place, file in enumerate(sorted((data / "beam").glob("*.json.gz"))):
        record = read_json(file)
        messages, at = [], datetime(2024, 1, 1, tzinfo=UTC)
        for batch in record["chat"]:
            for turn in (turn for exchange in batch["turns"] for turn in exchange):
                with suppress(ValueError):
                    at = datetime.strptime(turn.get("time_anchor") or "", "%B-%d-%Y").replace(tzinfo=UTC)
                said = {"role": turn["role"], "content": re.sub(r"\s*->->[\d\s,N/A]*$", "", turn["content"])}
                messages.append(
                    {"id": opaque(turn["id"]), "at": at, "conversation": opaque(batch["batch_number"])} | said
                )
        asked = record["questions"]["contradiction_resolution"]
        questions = [Question(item["question"], at, "contradiction", [], "", answerable=True) for item in asked]
        yield History(f"beam-{place}", messages, questions, is_held_out(place))


@contextmanager
def without_gold(store: langsyne.Store, question: Question) -> Iterator[langsyne.Memory]:
    """A copy of the memory that has forgotten the conversations with the answer."""
    with tempfile.TemporaryDirectory() as scratch:
        store.backup(scratch)
        with langsyne.open(scratch, llm=False, worker=False) as copy:
            memory = copy.memory(PERSON)
            for conversation in question.gold:
                memory.forget(conversation=conversation)
            yield memory


@contextmanager
def remembered(history: History, cache: Path | None) -> Iterator[tuple[langsyne.Store, langsyne.Memory]]:
    """A settled store that holds one history. Known ids add nothing, so a kept store saves the encoding."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        langsyne.open(Path(cache or scratch, history.name), llm=False, worker=False) as store,
    ):
        memory = store.memory(PERSON)
        for start in range(0, len(history.messages), 5_000):
            memory.add(history.messages[start : start + 5_000])
        if not memory.settle():
            sys.exit(f"background work failed: {store.status().jobs}")
        yield store, memory


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the stores between runs")
    parser.add_argument("--sample", type=int, help="only the first so many histories of each set")
    return parser
