"""Mem0, MemPalace and Hindsight beside Langsyne: python -m bench.peers DATA --environments FOLDER --postgres URL

The PostgreSQL server needs pgvector, and a user who may create databases. Each system indexes the held-out LoCoMo
histories, and answers their questions in a new process. Times are those of the longest history.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import Any

from bench import histories
from bench.histories import History, Question
from bench.peers import chart, trial
from bench.peers.setups import SETUPS, Setup
from bench.places import bytes_in, new_place

_SAMPLE = 5  # a slow system is asked every fifth question
_STARTS = 3

ROWS = {
    "recall": ("LoCoMo recall@10", "{:.3f}"),
    "sampled": (f"Recall@10 on every {_SAMPLE}th question", "{:.3f}"),
    "indexing": ("Messages fully indexed a second", "{:,.0f}"),
    "latency": ("Recall p50", "{:,.1f} ms"),
    "start": ("Process start to first recall", "{:.2f} s"),
    "peak": ("Peak memory", "{:,.0f} MB"),
    "stored": ("Stored for each message", "{:.1f} kB"),
    "install": ("Environment on disk", "{:,.0f} MB"),
}


def run(command: list[Any], variables: dict[str, str], messages: list[Any], questions: list[Question]) -> Any:
    task = {"messages": messages, "questions": [(each.text, each.now) for each in questions]}
    text, started = json.dumps(task, default=lambda moment: moment.isoformat()), time.time()
    done = subprocess.run(command, input=text, env=variables, capture_output=True, encoding="utf-8", check=False)
    if not done.stdout:
        sys.exit(done.stderr[-4_000:])
    return json.loads(done.stdout) | {"started": started}


def measure(setup: Setup, chosen: list[History], environments: Path, server: str) -> dict[str, float]:
    environment = setup.installed(environments)
    scores: list[list[float]] = []
    with tempfile.TemporaryDirectory() as home:
        variables = setup.environment(Path(home))
        offline = variables | {"HF_HUB_OFFLINE": "1"}  # or asking the hub would count as start-up
        for history in sorted(chosen, key=lambda each: len(each.messages)):
            questions = [each for each in history.questions if each.answerable][:: _SAMPLE if setup.is_slow else 1]
            with new_place(server if setup.on_postgres else None) as (place, size):
                command = [environment / "bin/python", "-P", trial.__file__, setup.system, place]
                indexed = run(command, variables, history.messages, questions[:1])
                stored = size()
                starts = [run(command, offline, [], questions[:1]) for _ in range(_STARTS)]
                asked = run(command, offline, [], questions)
            pairs = zip(questions, asked["answers"], strict=True)
            scores.append([len({*answer["ids"]} & {*each.gold}) / len(each.gold) for each, answer in pairs])
    return {
        **({} if setup.is_slow else {"recall": mean(score for each in scores for score in each)}),
        "sampled": mean(score for each in scores for score in each[:: 1 if setup.is_slow else _SAMPLE]),
        "indexing": (len(history.messages) - 1) / indexed["indexing"],
        "latency": 1_000 * median(answer["seconds"] for answer in asked["answers"]),
        "start": median(each["answers"][0]["at"] - each["started"] for each in starts),
        "peak": max(indexed["peak"], asked["peak"]),
        "stored": stored / len(history.messages) / 1_000,
        "install": bytes_in(environment) / 2**20,
    }


def table(results: dict[str, dict[str, float]]) -> Iterator[str]:
    yield f"| Measure | {' | '.join(results)} |"
    yield "|---" * (len(results) + 1) + "|"
    for key, (name, form) in ROWS.items():
        yield f"| {name} | {' | '.join(form.format(each[key]) if key in each else '' for each in results.values())} |"


def main() -> None:
    parser = histories.arguments(__doc__)
    parser.add_argument("--environments", type=Path, required=True, help="a folder for the virtual environments")
    parser.add_argument("--postgres", required=True, help="the URL of a scratch server")
    parser.add_argument("--only", nargs="*", choices=[setup.title for setup in SETUPS])
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the figures in")
    args = parser.parse_args()
    chosen = list(islice((history for history in histories.locomo(args.data) if history.held_out), args.sample))
    results = {}
    for setup in (setup for setup in SETUPS if not args.only or setup.title in args.only):
        results[setup.title] = measure(setup, chosen, args.environments.absolute(), args.postgres)
        print(setup.title, results[setup.title], file=sys.stderr, flush=True)
    print(*table(results), sep="\n")
    if args.chart:
        args.chart.write_text(chart.drawn(results, ROWS))


if __name__ == "__main__":
    main()
