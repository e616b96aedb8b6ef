"""Train the reader's heads on examples/ and labels.txt: python -m training.reader DATA

Needs the `train` dependency group. A few examples in a hundred are held out, and scored after each pass.
"""

import argparse
import random
import zlib
from collections import Counter
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from langsyne.facts.reading.heads import WEIGHTS_FILE
from langsyne.facts.reading.inputs import ENDINGS, SHAPES, words_of
from langsyne.facts.reading.labels import ATTRIBUTES, MODES, TAGS
from langsyne.language.encoder import PASSAGE_TOKENS, Encoder
from langsyne.language.models import DEFAULT_ENCODER, EncoderSource
from training import labelled, markup
from training.augmenting import Augmenter
from training.networks import BATCH_WORDS, Sample, batches, export, vocabulary_of

SEED = 0
VARIATIONS = 3
SHORT = 70  # characters; such examples cost little and teach the frames, so they get twice the variations
WIDTH = 128
IGNORED = -100
OUTPUTS = {"tags": len(TAGS), "attributes": len(ATTRIBUTES), "modes": len(MODES), "subjects": 2}


class Tagger(nn.Module):
    def __init__(self, dimensions: int, vocabulary: int) -> None:
        super().__init__()
        self.scale = dimensions**0.5
        self.project = nn.Sequential(nn.Dropout(0.2), nn.Linear(dimensions, 128))
        self.symbols = nn.ModuleList(
            [nn.Embedding(vocabulary + 1, 48), nn.Embedding(SHAPES, 8), nn.Embedding(ENDINGS, 8)]
        )
        self.dropout = nn.Dropout(0.25)
        self.context = nn.LSTM(192, WIDTH, num_layers=2, dropout=0.25, bidirectional=True, batch_first=True)
        self.heads = nn.ModuleList(nn.Linear(2 * WIDTH + 192, size) for size in OUTPUTS.values())

    def forward(self, vectors: Tensor, symbols: Tensor) -> list[Tensor]:
        embedded = [table(symbols[..., column]) for column, table in enumerate(self.symbols)]
        words = self.dropout(torch.cat([self.project(vectors * self.scale), *embedded], -1))
        states = torch.cat([self.dropout(self.context(words)[0]), words], -1)
        return [head(states) if self.training else head(states).softmax(-1) for head in self.heads]


def sample(example: markup.Example, encoder: Encoder) -> Sample:
    text = "".join(piece.text for piece in example)
    words = words_of(text, encoder.encode(text, max_tokens=PASSAGE_TOKENS)[0])
    ends = list(accumulate(len(piece.text) for piece in example))
    owners = np.searchsorted(ends, [start for start, _ in words.spans], side="right")
    labels = np.full((len(owners), len(OUTPUTS)), IGNORED)
    for word, owner in enumerate(owners):
        piece = example[owner]
        labels[word, 0] = TAGS.index(piece.tag) + (piece.tag != "plain" and word > 0 and owners[word - 1] == owner)
        if piece.tag == "value":
            labels[word, 1:] = ATTRIBUTES.index(piece.attribute), MODES.index(piece.mode), piece.of_another
    return Sample.of(words, labels)


def score(tagger: Tagger, samples: list[Sample], vocabulary: dict[str, int]) -> str:
    right: Counter[str] = Counter()
    tagger.eval()
    with torch.no_grad():
        for vectors, symbols, labels in batches(samples, vocabulary):
            guesses = torch.stack([output.argmax(-1) for output in tagger(vectors, symbols)], -1)
            values, guessed = labels[..., 1] != IGNORED, (guesses[..., 0] == 1) | (guesses[..., 0] == 2)
            right.update(values=int(values.sum()), guessed=int(guessed.sum()), found=int((values & guessed).sum()))
            right.update(dict(zip(OUTPUTS, (guesses == labels)[values].sum(0).tolist(), strict=True)))
    shares = {"value precision": right["found"] / max(right["guessed"], 1), "recall": right["found"] / right["values"]}
    shares |= {name: right[name] / right["values"] for name in list(OUTPUTS)[1:]}
    return ", ".join(f"{name} {share:.3f}" for name, share in shares.items())


def train(tagger: Tagger, samples: list[Sample], checks: list[Sample], vocabulary: dict[str, int], passes: int) -> None:
    optimiser = torch.optim.AdamW(tagger.parameters(), weight_decay=0.05, fused=True)
    steps = passes * sum(1 for _ in batches(samples, vocabulary))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for number in range(1, passes + 1):
        tagger.train()
        for vectors, symbols, labels in batches(samples, vocabulary):
            symbols[..., 0] *= torch.rand(symbols.shape[:2]) > 0.1  # as if the word were unknown
            losses = (
                nn.functional.cross_entropy(output.flatten(0, 1), labels[..., n].flatten(), reduction="sum")
                for n, output in enumerate(tagger(vectors, symbols))
            )
            optimiser.zero_grad()
            (sum(losses) / BATCH_WORDS).backward()
            nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        print(f"pass {number}: {score(tagger, checks, vocabulary)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--passes", type=int, default=8)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    args = parser.parse_args()
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # sums in one order, so that a run can be repeated

    lines = sorted({line for file in markup.EXAMPLES.glob("*.txt") for _, line in markup.lines(file)})
    held_out = {line for line in lines if zlib.crc32(line.encode()) % 20 == 0}
    examples = [markup.parse(line) for line in lines if line not in held_out]
    encoder, augmenter = EncoderSource(DEFAULT_ENCODER).fetch(), Augmenter(examples, SEED)
    real = labelled.examples(args.data)
    samples = [sample(example, encoder) for example in (*examples, *(real[key] for key in real if key >= "08"))]
    vocabulary = vocabulary_of(samples, least=15)
    short = [example for example in examples if sum(len(piece.text) for piece in example) <= SHORT]
    samples += [sample(augmenter.vary(example), encoder) for example in (examples + short) * VARIATIONS]
    checks = [sample(markup.parse(line), encoder) for line in sorted(held_out)]
    checks += [sample(real[key], encoder) for key in real if key < "08"]

    tagger = Tagger(encoder.dimensions, len(vocabulary))
    train(tagger, samples, checks, vocabulary, args.passes)
    export(tagger, vocabulary, encoder, args.output, dict.fromkeys(OUTPUTS, True))


if __name__ == "__main__":
    main()
