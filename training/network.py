"""The reader's network: MiniLM, with heads that score whole spans and label tokens."""

import io
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from langsyne.extraction.inputs import CONTEXT_TURNS, LONGEST_SPAN, SHAPES
from langsyne.extraction.labels import ATTRIBUTES, LABELS, MODES, ROLES, SPANS

BASE, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WIDTH, HEADS, LAYERS = 384, 12, 6
OUTPUTS = {"attributes": len(ATTRIBUTES), "modes": len(MODES), "subjects": 2, "labels": len(LABELS)}
_SPAN_WIDTH = 128
_DROPOUT = 0.1


def vocabulary() -> list[str]:
    return Path(hf_hub_download(BASE, "vocab.txt", revision=REVISION)).read_text(encoding="utf-8").split("\n")[:-1]


def _dropped(states: Tensor, noise: torch.Generator | None) -> Tensor:
    """Dropout from a generator of the caller's, so that two threads draw the same numbers in every run."""
    if noise is None:
        return states
    return states * ((torch.rand(states.shape, generator=noise) > _DROPOUT) / (1 - _DROPOUT))


class _Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.attend, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)
        sources = {
            "attend": [f"attention.self.{name}" for name in ("query", "key", "value")],
            "mix": ["attention.output.dense"],
            "first_norm": ["attention.output.LayerNorm"],
            "widen": ["intermediate.dense"],
            "narrow": ["output.dense"],
            "second_norm": ["output.LayerNorm"],
        }
        self.load_state_dict(
            {
                f"{own}.{part}": torch.cat([weights[f"{name}.{part}"] for name in names])
                for own, names in sources.items()
                for part in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, bias: Tensor, first: Tensor | None = None) -> Tensor:
        """With `first`, only the states from that token on."""
        heads = self.attend(states).view(states.shape[0], -1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        query, key, value = heads.split(HEADS, 1)
        if first is not None:
            states, query, bias = states[:, first:], query[:, :, first:], bias[:, :, first:]
        attended = functional.scaled_dot_product_attention(query, key, value, bias, scale=(WIDTH // HEADS) ** -0.5)
        mixed = self.mix(attended.transpose(1, 2).reshape(states.shape[0], -1, WIDTH))
        states = self.first_norm(states + mixed)
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    """A turn attends to itself and the few before it, so one pass over an excerpt teaches every turn in it."""

    def __init__(self) -> None:
        super().__init__()
        base = load_file(hf_hub_download(BASE, "model.safetensors", revision=REVISION))

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): each for name, each in base.items() if name.startswith(prefix)}

        given = under("embeddings.")
        self.words = nn.Embedding.from_pretrained(given["word_embeddings.weight"])
        self.places = nn.Embedding.from_pretrained(
            given["position_embeddings.weight"] + given["token_type_embeddings.weight"][0]
        )
        self.shapes = nn.Embedding.from_pretrained(torch.zeros(SHAPES, WIDTH), freeze=False)
        self.speakers = nn.Embedding.from_pretrained(torch.zeros(2 * len(ROLES), WIDTH), freeze=False)
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.norm.load_state_dict(under("embeddings.LayerNorm."))
        self.layers = nn.ModuleList(_Layer(under(f"encoder.layer.{number}.")) for number in range(LAYERS))
        self.register_buffer("nearness", torch.tensor([0, *(-1.0 - n for n in range(CONTEXT_TURNS)), -1e4]))

        self.edges = nn.Linear(WIDTH, 2 * _SPAN_WIDTH)
        self.lengths = nn.Parameter(torch.zeros(LONGEST_SPAN, _SPAN_WIDTH))
        self.inside = nn.Linear(WIDTH, len(SPANS))
        self.spans = nn.Linear(_SPAN_WIDTH, len(SPANS))
        self.heads = nn.Linear(WIDTH, sum(OUTPUTS.values()))
        nn.init.constant_(self.spans.bias, -7)
        nn.init.constant_(self.heads.bias[-len(LABELS) :], -4)

    def forward(self, tokens: Tensor, noise: torch.Generator | None = None) -> tuple[Tensor, ...]:
        """Logits: of each span by its first token and its length, then of each token for each of OUTPUTS.

        As exported it gives only those of the last turn, which spares the last layer the context.
        """
        ids, shapes, speakers, turns = tokens.unbind(-1)
        places = torch.arange(tokens.shape[1])
        states = self.norm(self.words(ids) + self.places(places) + self.shapes(shapes) + self.speakers(speakers))
        behind = turns[:, None, :, None] - turns[:, None, None, :]
        bias = self.nearness[torch.where(behind < 0, CONTEXT_TURNS + 1, behind).clamp(max=CONTEXT_TURNS + 1)]
        for layer in self.layers[:-1]:
            states = layer(states, bias)
        first = (turns < turns.max()).sum() if torch.onnx.is_in_onnx_export() else None
        states = _dropped(self.layers[-1](states, bias, first), noise)

        places = torch.arange(states.shape[1])
        lasts = torch.minimum(places[:, None] + torch.arange(LONGEST_SPAN), places[-1])
        opening, closing = self.edges(states).chunk(2, -1)
        by_edges = self.spans(functional.relu(opening[:, :, None] + closing[:, lasts] + self.lengths))
        by_inside = self.inside(states)[:, lasts].cumsum(2) / torch.arange(1, LONGEST_SPAN + 1)[:, None]
        return by_edges + by_inside, *self.heads(states).split(list(OUTPUTS.values()), -1)


def export(network: Network, file: Path) -> None:
    """With 8-bit weights, and the vocabulary in the same file."""
    graph, names = io.BytesIO(), ["spans", *OUTPUTS]
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as scratch:
        torch.onnx.export(
            network,
            (torch.zeros(1, 20, 4, dtype=torch.int64),),
            graph,
            input_names=["tokens"],
            output_names=names,
            dynamic_axes={"tokens": {1: "length"}} | {name: {1: "last_turn"} for name in names},
            dynamo=False,
            opset_version=17,
        )
        (exact := Path(scratch) / "exact.onnx").write_bytes(graph.getvalue())
        # Without reduce_range, the sums overflow on processors that have AVX2 and no more.
        quantize_dynamic(exact, file, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
    describe(file, vocabulary="\n".join(vocabulary()))


def describe(file: Path, **facts: str) -> None:
    model = onnx.load(file)
    onnx.helper.set_model_props(model, {each.key: each.value for each in model.metadata_props} | facts)
    onnx.save(model, file)
