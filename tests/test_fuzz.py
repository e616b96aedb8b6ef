"""A seeded sample of the fuzzer's inputs. It looks for slow ones only as a benchmark."""

import io

import pytest

from bench.fuzz import targets
from bench.fuzz.samples import FILES, HOLE
from langsyne.importers import import_files


@pytest.mark.parametrize("parser", [*targets.TEXT, *FILES])
def test_odd_input_crashes_no_parser(parser, open_store, tmp_path):
    assert targets.crashes(parser, open_store(tmp_path, encoder=False).memory("dana"), rounds=100) == {}


def test_the_samples_are_valid_files_of_every_format(open_store, tmp_path):
    store = open_store(tmp_path, encoder=False)
    for name, content in FILES.items():
        import_files(memory := store.memory(name), (name, io.BytesIO(content.encode())))
        assert any(HOLE in message.text for message in memory.messages()), name
