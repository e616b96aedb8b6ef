"""What works, and what is said, when no extra is installed."""

import os
import subprocess
import sys

import pytest

EXTRAS = "mcp icalendar fastapi uvicorn psycopg pydantic_ai mss".split()
EVENT = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20260301T100000Z\nSUMMARY:Dentist\nEND:VEVENT\nEND:VCALENDAR\n"


@pytest.fixture
def bare(tmp_path):
    script = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS})); from langsyne.cli import main; main()"

    def run(*arguments, typed=""):
        variables = os.environ | {"LANGSYNE_STORE": str(tmp_path / "store"), "LANGSYNE_ENCODER": "none"}
        command = [sys.executable, "-c", script, *map(str, arguments)]
        return subprocess.run(command, input=typed, env=variables, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize(("command", "extra"), [("mcp", "mcp"), ("serve", "server")])
def test_a_command_names_the_extra_that_it_lacks(bare, command, extra):
    done = bare(command)
    assert (done.returncode, done.stdout) == (1, "")
    assert f'pip install "langsyne[{extra}]"' in done.stderr


def test_setup_prints_its_configuration_and_names_the_extra(bare):
    done = bare("setup", "cursor")
    assert "mcpServers" in done.stdout
    assert "langsyne[mcp]" in done.stderr


def test_a_calendar_names_its_extra_and_the_files_beside_it_are_imported(bare, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "agenda.ics").write_text(EVENT)
    (folder / "notes.md").write_text("The boathouse key is under the heron.")
    done = bare("import", folder)
    assert "langsyne[calendar]" in done.stdout + done.stderr
    assert "heron" in bare("messages").stdout
