"""Text from pixels, by the Tesseract program. The picture reaches it through a pipe, never a file."""

import io
import os
import shutil
import subprocess
import sys
import time

import numpy as np
from PIL import Image, ImageOps

from langsyne.capture import CaptureUnavailable
from langsyne.capture.ink import INKED, ink_of
from langsyne.capture.wording import lines_of

_INSTALL = {
    "darwin": "brew install tesseract",
    "win32": "winget install UB-Mannheim.TesseractOCR",
    "linux": "apt install tesseract-ocr",
}
_PATIENCE_SECONDS = 120
_ZOOM = 2.0  # Tesseract is trained on print, whose letters are about twice as large as a screen's
_MARGIN = 10  # pixels


class OCRFailed(Exception):
    """Tesseract could not read one picture."""


class Tesseract:
    def __init__(self, languages: str = "eng") -> None:
        usual = [f"{os.environ['PROGRAMFILES']}\\Tesseract-OCR"] if "PROGRAMFILES" in os.environ else []
        program = shutil.which("tesseract", path=os.pathsep.join([*os.get_exec_path(), *usual]))
        if program is None:
            how = _INSTALL.get(sys.platform, _INSTALL["linux"])
            raise CaptureUnavailable(f"the OCR engine, Tesseract, is not on the PATH: {how}")
        self._program, self._languages = program, languages
        self.cpu_seconds = 0.0
        try:
            installed = self._run("--list-langs").splitlines()[1:]
        except OCRFailed as failure:
            raise CaptureUnavailable(str(failure)) from None
        if missing := [language for language in languages.split("+") if language not in installed]:
            raise CaptureUnavailable(f"Tesseract has no data for {missing[0]!r}. It has: {', '.join(installed)}")

    def read(self, picture: Image.Image, scale: float = 1.0) -> str:
        """One line of text for each on the screen."""
        ink = ink_of(picture, scale)
        if (inked := ink.point(lambda value: 255 * (value > INKED)).getbbox()) is None:
            return ""
        ink = ImageOps.expand(ink.crop(inked), _MARGIN)
        zoom = max(_ZOOM / scale, 1.0)
        ink = ink.resize((round(ink.width * zoom), round(ink.height * zoom)), Image.Resampling.BICUBIC)
        file = io.BytesIO()
        ImageOps.invert(ink).save(file, "BMP")  # on some systems it reads PNM by way of a temporary file
        settings = "-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"
        table = self._run("stdin", "stdout", "-l", self._languages, "--dpi", "192", *settings, given=file.getvalue())
        return "\n".join(lines_of(table, np.asarray(ink)))

    def _run(self, *arguments: str, given: bytes = b"") -> str:
        command, began = [self._program, *arguments], _children_seconds()
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads spend most of their time spinning
        try:
            done = subprocess.run(command, input=given, capture_output=True, env=environment, timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise OCRFailed("Tesseract took too long") from None
        finally:
            self.cpu_seconds += _children_seconds() - began
        if done.returncode:
            raise OCRFailed(f"Tesseract ended with status {done.returncode}")
        return done.stdout.decode(errors="replace")


def _children_seconds() -> float:
    """Windows does not count them. For one thread, the time that passes is an upper bound."""
    times = os.times()
    return time.monotonic() if sys.platform == "win32" else times.children_user + times.children_system
