"""Speed and size, each beside its bare cost: python -m bench.speed DATA [--sizes 5000 50000]

Small figures use one LoCoMo history. Larger memories are made of LongMemEval's turns, with answers planted.
"""

import os
import random
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import sqlcipher3

import langsyne
from bench import histories
from bench.histories import PERSON, History
from langsyne.language.encoder import MESSAGE_TOKENS
from langsyne.language.models import DEFAULT_ENCODER, EncoderSource

PLANTED = {
    "The spare key to the boathouse is under the heron statue.": "Where is the boathouse key?",
    "My grandmother taught me to make quince paste.": "Who showed me how to make quince paste?",
    "I finally sold the theremin to a man from Tartu.": "Who bought my theremin?",
    "Our ferry to Hirtshals was cancelled by the storm.": "Why didn't the ferry to Hirtshals sail?",
    "I bruised a rib falling off a unicycle.": "How did I hurt my rib?",
}
RECALL_IN_A_NEW_PROCESS = """
import sys, langsyne
with langsyne.open(sys.argv[1], llm=False) as store:
    for question in sys.argv[3:]:
        store.memory(sys.argv[2]).recall(question)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def seconds(action: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def median_ms(action: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return 1_000 * median(seconds(action, each) for each in inputs)


def bare_insert_ms(folder: Path, texts: list[str]) -> float:
    with closing(sqlcipher3.connect(folder / "bare.db", isolation_level=None)) as connection:
        for statement in (
            f"PRAGMA key = \"x'{secrets.token_hex(32)}'\"",
            "PRAGMA journal_mode = WAL",
            "PRAGMA synchronous = FULL",
            "CREATE TABLE notes (text)",
        ):
            connection.execute(statement)
        return median_ms(lambda text: connection.execute("INSERT INTO notes VALUES (?)", (text,)), texts)


def indexing(history: History) -> str:
    encoder = EncoderSource(DEFAULT_ENCODER).fetch()
    texts = [message["content"] for message in history.messages]
    bare = seconds(lambda: [encoder.encode(text, max_tokens=MESSAGE_TOKENS) for text in texts])
    with tempfile.TemporaryDirectory() as scratch, langsyne.open(scratch, llm=False, worker=False) as store:
        memory = store.memory(PERSON)
        whole = seconds(lambda: (memory.add(history.messages), memory.settle()))
    return f"Indexing: {len(texts) / whole:.0f} messages a second, {bare / whole:.2f} of the bare encoder's rate"


def grown(data: Path, size: int) -> History:
    def turns() -> Iterator[dict[str, Any]]:
        for lap, history in enumerate(cycle(histories.longmemeval(data))):
            yield from (
                each | {"id": f"{lap}-{each['id']}", "conversation": f"{lap}-{each['conversation']}"}
                for each in history.messages
            )

    messages = list(islice(turns(), size))
    for number, text in enumerate(PLANTED):
        place = random.Random(number).randrange(size)
        messages[place] = messages[place] | {"role": "user", "content": text}
    return History(f"grown-{size}", messages, [], held_out=True)


def in_a_new_process(location: str, questions: list[str]) -> tuple[float, float]:
    """Seconds from start to exit, and peak memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-c", RECALL_IN_A_NEW_PROCESS, location, PERSON, *questions]
    peak = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - started, int(peak) / 1_024


def briefing(memory: langsyne.Memory, history: History, questions: list[str]) -> str:
    """A new day's brief is read from the database and composed. A repeat is only checked to be current."""
    encoder = EncoderSource(DEFAULT_ENCODER).fetch()
    bare = median_ms(lambda question: encoder.encode(question, max_tokens=MESSAGE_TOKENS), questions)
    last = max(message["at"] for message in history.messages)
    new_day = median_ms(lambda day: memory.brief(now=last + timedelta(days=day % 2)), range(40))
    repeat = median_ms(lambda _: memory.brief(now=last), range(100))
    memory.pin("A new pin asks for a consolidation.")
    consolidation = seconds(memory.settle)
    return (
        f"| {len(history.messages):,} | {repeat:.1f} ms ({repeat / bare:.1f} bare encodings) "
        f"| {new_day:.1f} ms ({new_day / bare:.1f}) | {consolidation:.2f} s |"
    )


def row(history: History, cache: Path | None, questions: list[str], texts: list[str]) -> tuple[str, str]:
    with histories.remembered(history, cache) as (store, memory):
        location = store.status().location
        start = median(in_a_new_process(location, questions[:1])[0] for _ in range(3))
        _, peak = in_a_new_process(location, questions)
        recall = median_ms(memory.recall, questions)
        prompt = median_ms(memory.dialogue(history.messages[-1]["conversation"]).prompt, questions)
        planted = sum(
            text in [item.text for item in memory.recall(question).evidence] for text, question in PLANTED.items()
        )
        memory.configure(vivid=len(history.messages) // 10)
        faded = median_ms(memory.recall, questions)
        memory.configure(vivid=None)
        with tempfile.TemporaryDirectory() as scratch:
            store.backup(scratch)
            stored = sum(file.stat().st_size for file in Path(scratch).iterdir()) / len(history.messages)
            with langsyne.open(scratch, llm=False, worker=False) as copy:
                copy.memory(PERSON).facts()  # loads the ledger, as any process that is in use has
                brief = briefing(copy.memory(PERSON), history, questions)
                add = median_ms(lambda text: copy.memory(PERSON).add(text, conversation="today"), texts)
            bare = bare_insert_ms(Path(scratch), texts)
    found = "-" if history.questions else f"{planted} of {len(PLANTED)}"
    return (
        f"| {len(history.messages):,} | {recall:.1f} ms | {faded:.1f} ms | {prompt:.1f} ms | {found} "
        f"| {add:.2f} ms ({add / bare:.1f} bare inserts) "
        f"| {start:.2f} s | {peak:.0f} MB | {stored:,.0f} |"
    ), brief


def main() -> None:
    parser = histories.arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[5_000, 50_000])
    args = parser.parse_args()
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    small = max(histories.locomo(args.data), key=lambda history: -abs(len(history.messages) - 600))
    texts = [message["content"] for message in small.messages[:300]]
    print(indexing(small))
    rows = [row(small, args.cache, [question.text for question in small.questions[:100]], texts)]
    questions = [history.questions[0].text for history in islice(histories.longmemeval(args.data), 100)]
    rows += [row(grown(args.data, size), args.cache, questions, texts) for size in args.sizes]
    headings = (
        "| Messages | Recall p50 | With a tenth vivid | Prompt p50 | Planted found | Add p50 | Start to first recall "
        "| Peak memory | Bytes a message |",
        "| Messages | Brief p50 | First brief of a day | Consolidation |",
    )
    for heading, lines in zip(headings, zip(*rows, strict=True), strict=True):
        print("", heading, "|---" * (heading.count("|") - 1) + "|", *lines, sep="\n")


if __name__ == "__main__":
    main()
