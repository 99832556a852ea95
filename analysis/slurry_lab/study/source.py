"""Reads a study file's YAML so that every value remembers its line and key."""

import difflib
import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from slurry_lab.errors import LabError

NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
MOST_VALUES, MOST_LEVELS = 100_000, 32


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
        entries: dict[str, Entry] = {}
        for key, node in self.node.value:
            if not isinstance(key, yaml.ScalarNode) or not key.value:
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


def walk(node: yaml.Node, level: int = 0) -> Iterator[tuple[yaml.Node, int]]:
    yield node, level
    if isinstance(node, yaml.CollectionNode):
        for item in node.value:
            for child in item if isinstance(item, tuple) else [item]:
                yield from walk(child, level + 1)


def read_source(path: Path) -> Entry:
    try:
        root = yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise LabError(f"cannot read {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise LabError(f"{path}:{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise LabError(f"{path}:1: not valid YAML: {str(error).splitlines()[0]}") from error
    if root is None:
        raise LabError(f"{path}:1: the file is empty; a study needs case or bench")
    for count, (node, level) in enumerate(walk(root)):
        place = Entry(path, node.start_mark.line + 1, "", node)
        if count > MOST_VALUES or level > MOST_LEVELS:
            raise place.error(f"more than {MOST_VALUES} values or {MOST_LEVELS} levels, with aliases expanded")
        if isinstance(node, yaml.ScalarNode) and re.search("[\0\ud800-\udfff]", node.value):
            raise place.error("a command cannot hold this character")
    return Entry(path, root.start_mark.line + 1, "", root)
