"""What the scripts that train a network on words share."""

import io
import random
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from langsyne.facts.reading.inputs import Words, symbols_of
from langsyne.language.encoder import Encoder

BATCH_WORDS = 700


@dataclass(frozen=True)
class Sample:
    words: Words
    labels: np.ndarray

    @classmethod
    def of(cls, words: Words, labels: np.ndarray) -> Self:
        return cls(words._replace(vectors=words.vectors.astype(np.float16)), labels)


def vocabulary_of(samples: list[Sample], least: int) -> dict[str, int]:
    counts = Counter(word for each in samples for word in each.words.spellings)
    return {word: n for n, word in enumerate(sorted(word for word in counts if counts[word] >= least), 1)}


def batches(samples: list[Sample], vocabulary: dict[str, int]) -> Iterator[tuple[Tensor, ...]]:
    """Of equal lengths, so that nothing is padded."""
    by_length: dict[int, list[Sample]] = {}
    for each in random.sample(samples, len(samples)):
        by_length.setdefault(len(each.words.spans), []).append(each)
    groups = [
        alike[start : start + size]
        for length, alike in by_length.items()
        for size in [min(BATCH_WORDS // length, 64)]
        for start in range(0, len(alike), size)
    ]
    for group in random.sample(groups, len(groups)):
        parts = (
            (each.words.vectors.astype(np.float32), symbols_of(each.words, vocabulary), each.labels) for each in group
        )
        yield tuple(torch.from_numpy(np.stack(part)) for part in zip(*parts, strict=True))


def export(
    network: nn.Module, vocabulary: dict[str, int], encoder: Encoder, file: Path, outputs: dict[str, bool]
) -> None:
    """`outputs` says of each whether it has a row for each word."""
    inputs = {"vectors": torch.zeros(1, 5, encoder.dimensions), "symbols": torch.zeros(1, 5, 3, dtype=torch.int64)}
    lengths = {name: {1: "words"} for name in [*inputs, *filter(outputs.get, outputs)]}
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": list(inputs), "output_names": list(outputs)}
        torch.onnx.export(
            network.eval(), tuple(inputs.values()), graph, dynamic_axes=lengths, dynamo=False, opset_version=17, **names
        )
    model = onnx.load_from_string(graph.getvalue())
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:  # stored at half precision, widened on loading
            name = weights.name
            weights.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).astype(np.float16), f"{name}.half")
            )
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.helper.set_model_props(model, {"vocabulary": " ".join(vocabulary), "encoder": encoder.identity})
    onnx.save(model, file)
