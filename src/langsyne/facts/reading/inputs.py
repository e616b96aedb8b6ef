"""A passage as our small networks see it: for each word, its vector, its spelling and its shape."""

import hashlib
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from langsyne.language.encoder import Passage, Vectors, onnx_session
from langsyne.language.sentences import Span

SHAPES = 12
ENDINGS = 512

_WORD = re.compile(r"\w++(?>(?:(?:[-.:/@]|(?<=\d),(?=\d))\w++)*)|['’](?i:s|m|d|t|re|ve|ll)\b|\S")


class Words(NamedTuple):
    spans: list[Span]
    spellings: list[str]
    vectors: Vectors
    forms: NDArray[np.int64]
    """The shape and the hashed ending of each."""


class WordModel:
    """A shipped network that takes words. Its file names its vocabulary, and the encoder that it was trained on."""

    def __init__(self, file: Path) -> None:
        self._session = onnx_session(file)
        facts = self._session.get_modelmeta().custom_metadata_map
        self._vocabulary = {word: number for number, word in enumerate(facts["vocabulary"].split(), 1)}
        self.encoder: str = facts["encoder"]
        self.identity = hashlib.sha256(file.read_bytes()).hexdigest()[:16]

    def run(self, words: Words) -> list[Vectors]:
        inputs = {"vectors": words.vectors[None], "symbols": symbols_of(words, self._vocabulary)[None]}
        return [output[0] for output in self._session.run(None, inputs)]


_WORDS: WeakKeyDictionary[Passage, Words] = WeakKeyDictionary()  # both networks read the same passage


def words_of(text: str, passage: Passage) -> Words:
    if known := _WORDS.get(passage):
        return known
    spans = [match.span() for match in _WORD.finditer(text, *passage.span)]
    firsts = np.searchsorted([end for _, end in passage.offsets], [start for start, _ in spans], side="right")
    sums = np.add.reduceat(passage.tokens, np.minimum(firsts, len(passage.tokens) - 1))
    spelt = [_spelt(text[start:end], text[start - 1 : start] == "\n") for start, end in spans]
    vectors = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    forms = np.array([form for _, form in spelt], np.int64)
    words = _WORDS[passage] = Words(spans, [spelling for spelling, _ in spelt], vectors, forms)
    return words


def symbols_of(words: Words, vocabulary: Mapping[str, int]) -> NDArray[np.int64]:
    """A word outside the vocabulary is 0, and is known by its vector alone."""
    symbols = np.empty((len(words.spellings), 3), np.int64)
    symbols[:, 0], symbols[:, 1:] = [vocabulary.get(word, 0) for word in words.spellings], words.forms
    return symbols


@lru_cache(maxsize=8_192)
def _spelt(word: str, opens_a_line: bool) -> tuple[str, tuple[int, int]]:
    spelling = word.lower().replace("’", "'")
    return spelling, (_shape(word) + 6 * opens_a_line, zlib.crc32(spelling[-3:].encode()) % ENDINGS)


def _shape(word: str) -> int:
    if word[0].isdigit():
        return 0
    if word.islower():
        return 1
    if word.isupper():
        return 2
    return 3 if word[0].isupper() else 4 if word[0].isalpha() else 5
