"""Train the reader: python -m training.reader DATA --state FOLDER

Run it again with the same folder, and it goes on from where it stopped. After each pass the folder holds a
calibrated model, and after the last that model is copied into the package.
"""

import argparse
import copy
import random
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from langsyne.extraction.inputs import Tokeniser
from langsyne.extraction.model import WEIGHTS_FILE
from training import calibration, corpus, markup, network, samples
from training.augmenting import Augmenter
from training.markup import Example
from training.network import Network
from training.samples import Sample

SEED = 0
PASSES, COOLING = 9, 3  # the rate falls to nothing over the last ones
RATE, HEAD_RATE, LAYER_DECAY, WARM_UP = 2.6e-4, 1.5e-3, 0.85, 150
SHARD_TOKENS = 512  # two shards make a step, one on each core
SAVE_EVERY = 100  # steps
SHORT = 70  # characters; such dialogues cost little and teach the frames, so they are drawn twice
# How much of each source one pass draws: of the examples with marks, and of those with none.
SHARES = {
    "chat": (0.8, 0.25),
    "lone chat": (0.5, 0.15),
    "assistant chat": (0.12, 0.05),
    "replies": (0, 0.1),
    "dialogues": (1, 1),
    "examples": (1, 0.5),
    "remarks": (0.6, 0.35),
}

Shard = list[Sample]


def drawn(sources: dict[str, list[Example]], chance: random.Random) -> Iterator[Example]:
    learned = {name: [each for each in own if not corpus.is_for_checking(each)] for name, own in sources.items()}
    augmenter = Augmenter([*learned["examples"], *learned["dialogues"]], chance)
    written = []
    for name, examples in learned.items():
        for example in examples:
            share = SHARES[name][not any(mark.labels for turn in example for mark in turn.marks)]
            share += name == "dialogues" and sum(len(turn.text) for turn in example) <= SHORT
            for _ in range(int(share + chance.random())):
                if name in (*markup.FOLDERS, "replies"):
                    written.append(augmenter.written(example))
                elif name == "assistant chat":  # its context costs more than it teaches
                    yield example if chance.random() < 0.25 else example[-1:]
                else:
                    yield augmenter.real(example)
    yield from augmenter.chained(written)


def steps_of(sources: dict[str, list[Example]], number: int) -> list[tuple[Shard, Shard]]:
    """A shard holds samples of like length, so that little is padding."""
    chance, tokeniser = random.Random(SEED + number), Tokeniser(network.vocabulary())
    every = [sample for example in drawn(sources, chance) for sample in samples.samples_of(example, tokeniser)]
    shards: list[Shard] = [[]]
    for sample in sorted(every, key=lambda each: (len(each.tokens), chance.random())):
        if (len(shards[-1]) + 0.5) * len(sample.tokens) > SHARD_TOKENS:
            shards.append([])
        shards[-1].append(sample)
    chance.shuffle(shards)
    return list(pairwise(shards))[::2]


class Trainer:
    def __init__(self, file: Path) -> None:
        torch.manual_seed(SEED)
        self._file, self.network = file, Network()
        self.average = copy.deepcopy(self.network)  # of the recent weights, which is what ships
        named = {name: each for name, each in self.network.named_parameters() if each.requires_grad}
        self._weights = list(named.values())
        self._averages = [each for each in self.average.parameters() if each.requires_grad]
        groups = [{"params": [each], "weight_decay": 0.02 * (each.dim() > 1)} for each in self._weights]
        self._rates = list(map(_rate, named))
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._cores = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(1,))
        self.passes = self.step = 0
        if file.exists():
            self.passes, self.step, *states = torch.load(file)
            for part, state in zip((self.network, self.average, self._optimiser), states, strict=True):
                part.load_state_dict(state)

    def run_pass(self, steps: list[tuple[Shard, Shard]], passes: int) -> None:
        began, losses = time.monotonic(), []
        for shards in steps[self.step :]:
            warmth = 1 if self.passes else (self.step + 1) / WARM_UP
            left = passes - self.passes - self.step / len(steps)
            losses.append(self._learn(shards, min(warmth, 1, left / COOLING)))
            self.step += 1
            if self.step % SAVE_EVERY == 0:
                self._save()
                place = f"pass {self.passes + 1}, step {self.step} of {len(steps)}"
                print(f"{place}: loss {fmean(losses[-SAVE_EVERY:]):.3f}, {time.monotonic() - began:.0f} s", flush=True)
        self.passes, self.step = self.passes + 1, 0
        self._save()

    def _learn(self, shards: tuple[Shard, Shard], pace: float) -> float:
        seeds = [hash((SEED, self.passes, self.step, half)) for half in range(2)]
        (loss, mine), (more, theirs) = self._cores.map(self._gradients, shards, seeds)
        for weight, one, other in zip(self._weights, mine, theirs, strict=True):
            weight.grad = one.add_(other)
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        self._optimiser.step()
        if self.step % 4 == 0:
            with torch.no_grad():
                for average, weight in zip(self._averages, self._weights, strict=True):
                    average.lerp_(weight, 0.025)
        return loss + more

    def _gradients(self, shard: Shard, seed: int) -> tuple[float, tuple[Tensor, ...]]:
        outputs = self.network(samples.padded(shard), torch.Generator().manual_seed(seed))
        loss = samples.loss(shard, outputs) / (2 * SHARD_TOKENS)
        return loss.item(), torch.autograd.grad(loss, self._weights, materialize_grads=True)

    def _save(self) -> None:
        states = [part.state_dict() for part in (self.network, self.average, self._optimiser)]
        torch.save([self.passes, self.step, *states], unfinished := self._file.with_suffix(".part"))
        unfinished.replace(self._file)


def _rate(name: str) -> float:
    part, number, *_ = (*name.split("."), "")
    if part == "layers":
        return RATE * LAYER_DECAY ** (network.LAYERS - 1 - int(number))
    return RATE if part in ("norm", "shapes", "speakers") else HEAD_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--state", type=Path, required=True, help="a folder for the checkpoint")
    parser.add_argument("--passes", type=int, default=PASSES)
    args = parser.parse_args()
    torch.set_num_threads(1)  # sums in one order, so that a run can be repeated
    args.state.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(args.state / "checkpoint.pt")
    while trainer.passes < args.passes:
        sources = corpus.sources(args.data)  # anew, so that a round of labels can join a run
        trainer.run_pass(steps_of(sources, trainer.passes), args.passes)
        network.export(trainer.average, file := args.state / f"pass_{trainer.passes}.onnx")
        calibration.calibrate(file, sources)
    shutil.copy(args.state / f"pass_{trainer.passes}.onnx", WEIGHTS_FILE)


if __name__ == "__main__":
    main()
