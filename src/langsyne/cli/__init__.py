"""The `langsyne` command. It only translates: every operation is a call of the public API."""

import io
import sys

from langsyne.cli.application import build
from langsyne.cli.exits import Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy console cannot show all that people say
    try:
        build()(prog_name="langsyne")
    except SystemExit as ending:
        if ending.code == Exit.USAGE and sys.argv[1:2] == ["hook"]:
            sys.exit(Exit.FAILED)  # a client takes a hook's 2 as the order to block the prompt
        raise
