"""What the manual points to exists, and the cases and sources that it shows are valid."""

import json
import re
import shlex
import subprocess

import pytest
import yaml

from pages import PAGES, ROOT, anchors, blocks, blocks_in, links, prose
from slurry_lab.launch import call_slurry, find_program

# `output` is what the commands before it print. A block without a language is a synopsis, a formula or data.
LANGUAGES = {"sh", "python", "yaml", "c", "cmake", "output", ""}
SOURCE_FOLDERS = "analysis", "cmake", "configs", "examples", "include", "jobs", "packaging", "scripts", "src", "tests"
LARGEST_PICTURE_BYTES = 120_000

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links_lead_to_files_and_headings(page):
    for path, anchor in links(page):
        assert path.exists(), f"there is no {path}"
        assert not anchor or anchor in anchors(path), f"{path.name} has no heading #{anchor}"


def test_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_pictures_are_shown_and_small():
    shown = {path for page in PAGES for path, _ in links(page)}
    for picture in ROOT.glob("docs/gallery/*"):
        assert picture in shown and picture.stat().st_size < LARGEST_PICTURE_BYTES, picture


def test_sources_that_are_named_exist():
    """A name may leave out the folders in front."""
    files = [str(path) for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    for page in PAGES:
        own = [f"/{block.file}" for block in blocks(page)]
        pattern = r"`([\w./]+\.(?:c|h|py|sbatch)|(?:configs|scripts)/[\w.-]+)`"
        for name in re.findall(pattern, prose(page)):
            assert any(file.endswith(f"/{name}") for file in files + own), f"{page.name} names {name}"


@each_page
def test_no_command_hides_in_a_block_that_is_not_run(page):
    for block in blocks(page):
        assert block.language in LANGUAGES, block
        for line in block.text.splitlines() if not block.language else []:
            is_command = re.match(r"(\$|slurry|slurry-lab|mpirun|cmake|pip) |(scripts|jobs|build)/", line)
            assert not is_command or "[" in block.text, f"{block} is not a synopsis, so mark it as sh"


def is_case(content):
    return {"domain", "time"} <= content.keys()


@pytest.mark.parametrize("block", [b for b in blocks_in("yaml") if is_case(yaml.safe_load(b.text))], ids=str)
def test_whole_cases_pass_the_check(block, tmp_path):
    (tmp_path / "case.yaml").write_text(block.text)
    assert call_slurry("check", tmp_path / "case.yaml")


@pytest.mark.parametrize("block", [block for block in blocks_in("c") if (block.file or "").startswith("src/")], ids=str)
def test_whole_sources_compile_against_the_headers(block, tmp_path):
    """The foam's key is the one member that its page has the reader add."""
    database = find_program().resolve().parents[1] / "compile_commands.json"
    entry = next(entry for entry in json.loads(database.read_text()) if "/src/solvers/" in entry["file"])
    words = shlex.split(entry["command"])
    (tmp_path / "source.c").write_text(block.text)
    flags = "-fsyntax-only", "-Werror", "-Wno-missing-prototypes", "-Dcrush_pressure=yield_stress"
    subprocess.run([*words[: words.index("-o")], *flags, tmp_path / "source.c"], cwd=entry["directory"], check=True)
