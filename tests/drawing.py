"""Whether ParaView can draw here. conda-forge's cannot on a machine without X."""

import os
import shutil
import subprocess
import tempfile
from functools import cache

import pytest


@cache
def why_not():
    """Empty if it can. With a display or xvfb-run it is taken to, so that no other failure hides behind a skip."""
    pvbatch = shutil.which(os.environ.get("PVBATCH") or "pvbatch")
    if not pvbatch:
        return "pvbatch is not installed; PVBATCH may name it"
    if os.environ.get("DISPLAY") or shutil.which("xvfb-run"):
        return ""
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        print("from paraview import simple; simple.Render()", file=script, flush=True)
        failed = subprocess.run([pvbatch, script.name], stdin=subprocess.DEVNULL, capture_output=True).returncode
    return "this ParaView cannot draw without a display or xvfb-run" if failed else ""


needs_paraview = pytest.mark.skipif(bool(why_not()), reason=why_not())
