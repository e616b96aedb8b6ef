"""Fuzz the parsers for crashes and for time that grows faster than the input: python -m bench.fuzz

For growth, each piece and some pairs of pieces are repeated to 4,000 characters. The slowest are then tried at four and
sixteen times that, and count as a fault if four times the input takes over ten times as long.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import langsyne
from bench.fuzz.samples import PIECES
from bench.fuzz.targets import IMPORTERS, TEXT, crashes

_SHORT, _SUSPECTS = 4_000, 6
_NOTICEABLE = 0.05  # seconds


def seconds(parser: Callable[[str], object], piece: str, length: int) -> float:
    text, started = f"x {piece * (length // len(piece))}x?", time.thread_time()
    parser(text)
    return time.thread_time() - started


def too_slow(parser: Callable[[str], object], pieces: list[str]) -> Iterator[str]:
    for piece in sorted(pieces, key=lambda piece: -seconds(parser, piece, _SHORT))[:_SUSPECTS]:
        longer = seconds(parser, piece, _SHORT)
        for length in (4 * _SHORT, 16 * _SHORT):
            shorter, longer = longer, seconds(parser, piece, length)
            if longer > max(10 * shorter, _NOTICEABLE):
                yield f"{piece!r} repeated: {shorter:.2f} s, then {longer:.2f} s at {length:,} characters"
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1_500, help="random inputs for each parser")
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="*", choices=[*TEXT, *IMPORTERS])
    args = parser.parse_args()
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    chance, faults = random.Random(args.seed), 0
    pieces = [*PIECES, *("".join(chance.sample(PIECES, 2)) for _ in range(args.pairs))]
    for name in args.only or (*TEXT, *IMPORTERS):
        with tempfile.TemporaryDirectory() as folder, langsyne.open(folder, encoder=False, worker=False) as store:
            errors = crashes(name, store.memory("dana"), args.rounds, args.seed)
        found = [f"{error} on {given!r}" for error, given in errors.items()]
        found += too_slow((TEXT | IMPORTERS)[name], pieces)
        print(f"{name}: {len(found)} faults", *found, sep="\n  ", flush=True)
        faults += len(found)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
