"""A YAML file as nodes, within limits that are checked before anything is built."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from slurry_lab.errors import LabError

LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader  # both leave every scalar as text


@dataclass(frozen=True)
class Limits:
    """The last three hold with aliases expanded."""

    file_bytes: int
    characters: int
    values: int  # keys too
    levels: int = 64


@dataclass
class Size:
    values: int = 1
    characters: int = 0
    levels: int = 0

    def add(self, child: "Size") -> None:
        self.values += child.values
        self.characters += child.characters
        self.levels = max(self.levels, child.levels + 1)


def running_sizes(data: bytes) -> Iterator[tuple[int, Size]]:
    """The line of each node as it starts, the document's size up to there, and the depth that the node reaches."""
    anchors: dict[str | None, Size] = {}
    unfinished: list[tuple[str | None, Size]] = [(None, Size())]
    total = Size(0)
    for event in yaml.parse(data, LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, size = unfinished.pop()
            anchors[anchor] = size
            unfinished[-1][1].add(size)
        if not isinstance(event, yaml.NodeEvent):
            continue
        if isinstance(event, yaml.AliasEvent):
            size = anchors.get(event.anchor, Size())
        else:
            size = Size(characters=len(getattr(event, "value", "")))
            anchors[event.anchor] = size
        total.add(size)
        total.levels = len(unfinished) - 1 + size.levels
        yield event.start_mark.line + 1 if event.start_mark else 1, total
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = Size(levels=1 << 30)  # until it ends, an alias of it would nest without end
            unfinished.append((event.anchor, size))
        else:
            unfinished[-1][1].add(size)


def check_size(path: Path, data: bytes, limits: Limits) -> None:
    if len(data) > limits.file_bytes:
        raise LabError(f"{path} is larger than the limit of {limits.file_bytes / 1e6:g} MB")
    for line, size in running_sizes(data):
        if size.values > limits.values or size.characters > limits.characters or size.levels > limits.levels:
            name = next(name for name, amount in vars(size).items() if amount > getattr(limits, name))
            raise LabError(
                f"{path}:{line}: more than the limit of {getattr(limits, name)} {name}, with aliases expanded"
            )


def read_document(path: Path, limits: Limits) -> yaml.Node | None:
    """None for an empty file."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.file_bytes + 1)
        check_size(path, data, limits)
        root: yaml.Node | None = yaml.compose(data, LOADER)
        return root
    except OSError as error:
        raise LabError(f"cannot read {path}: {error.strerror}") from error
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise LabError(f"{path}:{line}: {error.reason}; save the file as UTF-8 text") from error
    except yaml.MarkedYAMLError as error:
        line, problem = explain(error, data)
        raise LabError(f"{path}:{line}: not valid YAML: {problem}") from error


def explain(error: yaml.MarkedYAMLError, data: bytes) -> tuple[int, str]:
    """The line and the cause. The parser does not say which character it stumbled on."""
    line, lines = error.problem_mark.line + 1 if error.problem_mark else 1, data.splitlines()
    text = b"".join(lines[line - 1 : line])
    if b"\t" in text:
        return line, "a tab is not allowed here; indent with spaces"
    if text.startswith(b"```"):
        return line, "remove the Markdown fence"
    for number, text in enumerate(lines, 1):
        if "\u00a0".encode() in text.partition(b"#")[0]:
            return number, "replace the no-break space (U+00A0) with a plain one"
    return line, str(error.problem)
