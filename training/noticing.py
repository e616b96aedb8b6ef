"""Train the classifier of remarks on remarks/ and remark_labels.txt: python -m training.noticing DATA

Needs the `train` dependency group. One example in twenty is held out, and scored after each pass.
"""

import argparse
import random
import re
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from langsyne.brief.noticing.classifier import WEIGHTS_FILE, words_within
from langsyne.brief.noticing.kinds import KINDS, LABELS
from langsyne.facts.reading.inputs import ENDINGS, SHAPES
from langsyne.language.encoder import MESSAGE_TOKENS, Encoder
from langsyne.language.models import DEFAULT_ENCODER, EncoderSource
from training import remark_examples
from training.augmenting import OPENINGS
from training.networks import Sample, batches, export, vocabulary_of
from training.remark_examples import Example

SEED = 0
VARIATIONS = 3


class Judge(nn.Module):
    def __init__(self, dimensions: int, vocabulary: int, width: int) -> None:
        """With no dimensions, it sees the words' spellings alone."""
        super().__init__()
        self.scale = dimensions**0.5
        self.project = nn.Sequential(nn.Dropout(0.3), nn.Linear(dimensions, 128)) if dimensions else None
        self.symbols = nn.ModuleList(
            [nn.Embedding(vocabulary + 1, 48), nn.Embedding(SHAPES, 8), nn.Embedding(ENDINGS, 8)]
        )
        for table in self.symbols:
            nn.init.normal_(table.weight, std=0.3)
        self.dropout = nn.Dropout(0.3)
        self.context = nn.LSTM(64 + 128 * bool(dimensions), width, bidirectional=True, batch_first=True)
        self.head = nn.Linear(4 * width, len(LABELS))
        nn.init.constant_(self.head.bias, -3)  # most labels apply to few clauses

    def forward(self, vectors: Tensor, symbols: Tensor) -> Tensor:
        inputs = [table(symbols[..., column]) for column, table in enumerate(self.symbols)]
        if self.project:
            inputs.append(self.project(vectors * self.scale))
        states = self.context(self.dropout(torch.cat(inputs, -1)))[0]
        return self.head(self.dropout(torch.cat([states.amax(1), states.mean(1)], -1)))


class Network(nn.Module):
    """Two judges, trained apart. A clause's vectors take colour from its neighbours, and its spellings do not."""

    def __init__(self, dimensions: int, vocabulary: int) -> None:
        super().__init__()
        self.judges = nn.ModuleList([Judge(dimensions, vocabulary, 96), Judge(0, vocabulary, 64)])

    def forward(self, vectors: Tensor, symbols: Tensor) -> Tensor:
        by_meaning, by_spelling = (judge(vectors, symbols) for judge in self.judges)
        if self.training:
            return torch.stack([by_meaning, by_spelling])
        return 0.6 * by_meaning.sigmoid() + 0.4 * by_spelling.sigmoid()


def varied(example: Example, others: list[Example], nouns: list[str]) -> Example:
    """Typed carelessly, about something else, and with other sentences around it."""
    text, before, after = example.text, "", ""
    if random.random() < 0.3:
        text = re.sub(r"(?<=\bthe )[a-z]{4,}(?= (?:is|was|for|on|in|to)\b|\.)", random.choice(nouns), text, count=1)
    if random.random() < 0.6:
        before = random.choice(others).text + " "
    if random.random() < 0.2:
        before += random.choice(OPENINGS) + " "
    if random.random() < 0.25:
        text, after = text.rstrip(".!"), random.choice(["", ", by the way.", f", and {random.choice(others).text}"])
    elif random.random() < 0.6:
        after = " " + random.choice(others).text
    if random.random() < 0.25:
        text = text.lower() if random.random() < 0.7 else text.lower().replace("'", "")
    return Example(before + text + after, (len(before), len(before) + len(text)), example.labels)


def sample(example: Example, encoder: Encoder) -> Sample:
    passages = encoder.encode(example.text, max_tokens=MESSAGE_TOKENS)
    _, words = next(words_within(example.text, passages, [example.span]))
    return Sample.of(words, np.array([label in example.labels for label in LABELS], np.float32))


def score(network: Network, samples: list[Sample], vocabulary: dict[str, int]) -> str:
    counts: Counter[str] = Counter()
    network.eval()
    with torch.no_grad():
        for vectors, symbols, labels in batches(samples, vocabulary):
            said, true = network(vectors, symbols)[:, : len(KINDS)] > 0.4, labels[:, : len(KINDS)] > 0
            counts.update(said=int(said.sum()), true=int(true.sum()), both=int((said & true).sum()))
    return f"precision {counts['both'] / max(counts['said'], 1):.3f}, recall {counts['both'] / counts['true']:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--passes", type=int, default=6)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    args = parser.parse_args()
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # sums in one order, so that a run can be repeated

    def is_held_out(example: Example) -> bool:
        return zlib.crc32(example.text.encode()) % 20 == 0

    encoder = EncoderSource(DEFAULT_ENCODER).fetch()
    sets = {"written": remark_examples.written(), "real": remark_examples.real(args.data)}
    checks = {name: [sample(each, encoder) for each in sets[name] if is_held_out(each)] for name in sets}
    written, real = ([each for each in examples if not is_held_out(each)] for examples in sets.values())
    samples = [sample(example, encoder) for example in (*written, *real)]
    vocabulary = vocabulary_of(samples, least=5)
    nouns = sorted({noun for example in written for noun in re.findall(r"\bthe ([a-z]{4,})\.", example.text)})
    samples += [sample(varied(example, written, nouns), encoder) for example in written * VARIATIONS]

    network = Network(encoder.dimensions, len(vocabulary))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    steps = args.passes * sum(1 for _ in batches(samples, vocabulary))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for number in range(1, args.passes + 1):
        network.train()
        for vectors, symbols, labels in batches(samples, vocabulary):
            symbols[..., 0] *= torch.rand(symbols.shape[:2]) > 0.1  # as if the word were unknown
            scores = network(vectors, symbols)
            loss = nn.functional.binary_cross_entropy_with_logits(scores, labels.expand_as(scores), reduction="sum")
            optimiser.zero_grad()
            (loss / 64).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        lines = (f"{name}: {score(network, checks[name], vocabulary)}" for name in checks)
        print(f"pass {number}: {'; '.join(lines)}", flush=True)
    export(network, vocabulary, encoder, args.output, {"chances": False})


if __name__ == "__main__":
    main()
