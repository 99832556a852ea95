"""Reads a study file's YAML so that every value remembers its line and key."""

import difflib
import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from slurry_lab.errors import LabError
from slurry_lab.study.document import Limits, read_document

NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
LIMITS = Limits(file_bytes=4_000_000, characters=4_000_000, values=100_000)
MOST_KEYS = 1000


@dataclass(frozen=True)
class Entry:
    path: Path
    line: int
    key: str
    node: yaml.Node

    def error(self, message: str) -> LabError:
        return LabError(f"{self.path}:{self.line}: {self.key + ': ' if self.key else ''}{message}")

    def mapping(self, keys: Collection[str] | None = None) -> dict[str, "Entry"]:
        """Refuses repeated keys, and any outside `keys` if those are given."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("expected keys with values")
        if len(self.node.value) > MOST_KEYS:
            raise self.error(f"more than the limit of {MOST_KEYS} keys")
        entries: dict[str, Entry] = {}
        for key, node in self.node.value:
            if not isinstance(key, yaml.ScalarNode) or not key.value or "\0" in key.value:
                raise replace(self, line=key.start_mark.line + 1).error("a key must be a name")
            name = key.value
            entry = Entry(self.path, key.start_mark.line + 1, f"{self.key}.{name}" if self.key else name, node)
            if name in entries:
                raise entry.error(f"repeated key; it is also on line {entries[name].line}")
            if keys is not None and name not in keys:
                raise entry.error(f"unknown key; {nearest(name, keys)}")
            entries[name] = entry
        return entries

    def items(self) -> list["Entry"]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error("expected a list, as in [1, 2]")
        return [replace(self, line=node.start_mark.line + 1, node=node) for node in self.node.value]

    @property
    def value(self) -> Any:
        """Scalars follow JSON. PyYAML's own rules would make 1e-8 text, 010 eight and 1:30:00 a number."""
        if isinstance(self.node, yaml.MappingNode):
            return {name: entry.value for name, entry in self.mapping().items()}
        if isinstance(self.node, yaml.SequenceNode):
            return [entry.value for entry in self.items()]
        text = self.node.value
        if re.search("[\0\ud800-\udfff]", text):
            raise self.error("a command cannot hold this character")
        if isinstance(self.node, yaml.ScalarNode) and self.node.style:
            return text
        return json.loads(text) if NUMBER.fullmatch(text) and math.isfinite(float(text)) else WORDS.get(text, text)

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or self.value is None:
            raise self.error("expected one word or name")
        return str(self.node.value)

    def choice(self, choices: Collection[str]) -> str:
        if self.text() not in choices:
            raise self.error(f"cannot be '{self.text()}'; {nearest(self.text(), choices)}")
        return self.text()

    def whole(self, least: int, most: int) -> int:
        value = self.value
        if type(value) is not int or not least <= value <= most:
            raise self.error(f"expected a whole number from {least} to {most}, not {json.dumps(value)}")
        return value


def nearest(word: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"the nearest is '{difflib.get_close_matches(word, choices, n=1, cutoff=0)[0]}', of {', '.join(choices)}"


def read_source(path: Path) -> Entry:
    root = read_document(path, LIMITS)
    if root is None:
        raise LabError(f"{path}:1: the file is empty; a study needs case or bench")
    return Entry(path, root.start_mark.line + 1, "", root)
