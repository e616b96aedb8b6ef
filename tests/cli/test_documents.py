import os
import re
import subprocess
import sys

import pytest

from langsyne.cli import reference


def test_the_reference_is_current(pytestconfig):
    assert (pytestconfig.rootpath / "docs/cli.md").read_text("utf-8") == reference.render(), "run `make docs`"


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize("page", ["README.md", "docs/brief.md", "docs/companion.md", "docs/dialogue.md"])
def test_the_first_example_prints_what_it_shows(pytestconfig, tmp_path, page):
    text = (pytestconfig.rootpath / page).read_text("utf-8")
    program, shown = re.findall(r"```(?:python|text)\n(.*?)```", text, re.DOTALL)[:2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, encoding="utf-8") == shown


@pytest.mark.usefixtures("encoder")
def test_the_demo_shows_what_it_promises(pytestconfig, tmp_path):
    command = [sys.executable, pytestconfig.rootpath / "examples/demo.py"]
    shown = subprocess.check_output(command, env=os.environ | {"TMPDIR": str(tmp_path)}, encoding="utf-8")
    answers = [step.partition("\n")[2] for step in shown.split("$ langsyne ")[1:]]
    expected = [
        ["51 new messages"],
        ["Supported", "2025-01-12", "No peanuts"],
        ["I live in Glasgow", "I live in Leeds", "(superseded)"],
        ["o Halden Freight  (superseded until 2025-06-20)", "* Tidewater Energy  (current)"],
        ["Conflicted", "O negative", "A positive"],
        ["climbed Goatfell"],
        ["assistant", "David MacKay"],
        ["NoKnownSupport"],
        ["[redacted:password]"],
        ["Theo's 30th"],
        ["Forgot 3 messages."],
        ["0 new messages, 51 already known"],
        ["NoKnownSupport"],
        ["<memory", "Glasgow", "Open conflicts", "Tomorrow", "presentation"],
    ]
    for answer, phrases in zip(answers, expected, strict=True):
        assert [phrase for phrase in phrases if phrase not in answer] == [], answer
    assert list(tmp_path.glob("langsyne-*")) == []
