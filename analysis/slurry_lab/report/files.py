"""Writes the figures' files, and removes those that an earlier report left."""

import io
import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from slurry_lab.writing import write_whole

INDEX = ".written"  # the names of the report's own files, so that the user's are never removed


def file_stem(name: str, taken: set[str]) -> str:
    """A name that is safe on any file system and in LaTeX, and not yet taken."""
    base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "part"
    stem, count = base, 1
    while stem in taken:
        count += 1
        stem = f"{base}-{count}"
    taken.add(stem)
    return stem


def encode(figure: Figure) -> dict[str, bytes]:
    """By suffix. Without dates, the same results give the same bytes."""
    encoded = {}
    for suffix, date in (("svg", "Date"), ("pdf", "CreationDate")):
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's tables have the name in full
            figure.savefig(buffer, format=suffix, metadata={date: None})
        figure.set_layout_engine("none")  # the layout is the slow part, and holds for both
        encoded[suffix] = buffer.getvalue()
    return encoded


def write_figures(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(exist_ok=True)
    index = folder / INDEX
    stale = set(index.read_text(errors="replace").split()) - set(files) if index.is_file() else set()
    for path in folder.iterdir():
        if path.name in stale:
            path.unlink()
    write_whole(index, "".join(f"{name}\n" for name in files))
    for name, content in files.items():
        write_whole(folder / name, content)
