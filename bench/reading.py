"""How well facts are read from single sentences and conversations: python -m bench.reading DATA

With --draw N it prints N facts from held-out LongMemEval histories instead, to be judged by reading.
"""

import random
import re
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

import langsyne
from bench import histories
from bench.histories import is_held_out, read_json
from bench.tally import Tally

PERSONAEXT_SENTENCES = 2_000


def facts_from(store: langsyne.Store, name: str, messages: Any) -> list[langsyne.Fact]:
    memory = store.memory(name)
    memory.add(messages, conversation=name)
    memory.settle()
    return memory.facts()


def holds_value(facts: list[langsyne.Fact], gold: str) -> bool:
    """Some value has the gold value's last word, and is at most three words longer."""
    wanted = re.findall(r"\w+", gold.lower())
    values = (re.findall(r"\w+", fact.value.lower()) for fact in facts)
    return any(wanted[-1:] and wanted[-1] in value and len(value) <= len(wanted) + 3 for value in values)


def score_personaext(tally: Tally, store: langsyne.Store, data: Path) -> None:
    for place, item in enumerate(random.Random(0).sample(read_json(data / "personaext.json.gz"), PERSONAEXT_SENTENCES)):
        facts = facts_from(store, f"personaext-{place}", " ".join(item["tokens"]))
        gold = " ".join(item["tokens"][token] for token in sorted(item["tail"]))
        tally.add("PersonaExt: the value is found", is_held_out(place), len(facts) <= 3 and holds_value(facts, gold))


def score_memora(tally: Tally, store: langsyne.Store, data: Path) -> None:
    for place, file in enumerate(sorted((data / "memora").glob("*.json.gz"))):
        for session in read_json(file)["sessions"]:
            kind = session["session_type"], session["operation"]
            if kind not in (("preference", "add"), ("no_memory", None)):
                continue
            turns = [
                {"role": "user" if turn["speaker"].startswith("user") else "assistant", "content": turn["message"]}
                for turn in session["conversation"]
            ]
            facts = facts_from(store, f"memora-{place}-{session['session_id']}", turns)
            if kind[0] == "preference":
                found = holds_value(facts, str(session["operation_details"]["item"]))
                tally.add("Memora: an added preference is found", is_held_out(place), found)
            else:
                tally.add("Memora: small talk yields no fact", is_held_out(place), not facts)


def draw(data: Path, cache: Path | None, count: int, sample: int | None) -> None:
    facts = []
    for history in islice((each for each in histories.longmemeval(data) if each.held_out), sample or 10):
        with histories.remembered(history, cache) as (_, memory):
            facts += memory.facts()
    for number, fact in enumerate(random.Random(0).sample(facts, count), 1):
        print(f"{number}. {fact.text}\n     {fact.sources[0].quote}")


def main() -> None:
    parser = histories.arguments(__doc__)
    parser.add_argument("--draw", type=int, metavar="N")
    args = parser.parse_args()
    if args.draw:
        draw(args.data, args.cache, args.draw, args.sample)
        return
    tally = Tally()
    with tempfile.TemporaryDirectory() as scratch, langsyne.open(scratch, llm=False, worker=False) as store:
        score_personaext(tally, store, args.data)
        score_memora(tally, store, args.data)
    print(tally)


if __name__ == "__main__":
    main()
