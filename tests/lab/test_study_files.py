"""What a study file may say, and the arithmetic behind a study, without running the solver."""

import numpy as np
import pytest

from slurry_lab.errors import LabError
from slurry_lab.study.convergence import restrict
from slurry_lab.study.points import points_of
from slurry_lab.study.rank_constants import even_factors, rank_constants
from slurry_lab.study.spec import Slurm, read_study
from slurry_lab.study.table import cell


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "c.yaml").touch()
        (tmp_path / "s.study.yaml").write_bytes(text.encode(errors="surrogateescape"))
        return read_study(tmp_path / "s.study.yaml")

    return read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: the file is empty"),
        ("- 1", ":1: expected keys with values"),
        ("case: c.yaml\nset: {a: [1}", ":2: not valid YAML"),
        ("case: c.yaml\nset:\n\ta: 1", ":3: not valid YAML: a tab"),
        ("case: c.yaml\n# 20 \udcb0C", "save the file as UTF-8"),
        ("case:\u00a0c.yaml\nrepeats: 3", ":1: not valid YAML: replace the no-break space"),
        ("case: c.yaml\nrepeat: 3", ":2: repeat: unknown key; did you mean 'repeats'?"),
        ("case: c.yaml\nvary:\n  ranks: [1]\n  ranks: [2]", ":4: vary.ranks: repeated key; it is also on line 3"),
        ("repeats: 1", ":1: expected either case"),
        ("case: c.yaml\nbench: poisson", ":2: bench: expected either case"),
        ("case: d.yaml", ":1: case: there is no file"),
        ("case: c.yaml\nscaling: week", ":2: scaling: cannot be 'week'; did you mean 'weak'?"),
        ("case: c.yaml\nscaling: weak", ":2: scaling: needs a list of ranks"),
        ("case: c.yaml\nrepeats: true", ":2: repeats: expected a whole number"),
        ("case: c.yaml\nvary: {ranks: 2}", ":2: vary.ranks: expected a list"),
        ("case: c.yaml\nvary: {ranks: []}", ":2: vary.ranks: expected at least one"),
        ("case: c.yaml\nvary:\n  ranks:\n  - 1\n  - 0", ":5: vary.ranks: expected a whole number"),
        ("case: c.yaml\nvary: {time.dt: [0.1, 1e-1]}", ":2: vary.time.dt: lists 0.1 twice"),
        ("case: c.yaml\nset: {seed: 1}\nvary: {seed: [2]}", ":3: vary.seed: is also under set, on line 2"),
        ("case: c.yaml\nset: {a=b: 1}", ":2: set.a=b: expected ranks or a dotted case key"),
        ("case: c.yaml\nset: {a: &loop [*loop]}", ":2: more than"),
        ("case: c.yaml\nslurm: {time: soon}", ":2: slurm.time: expected a time"),
        ("case: c.yaml\nslurm: {rank_per_node: 2}", "slurm.rank_per_node: unknown key; did you mean 'ranks_per_node'?"),
        ("bench: poisson\nvary: {solvers: [sor]}", ":2: vary.solvers: unknown key; did you mean 'solver'?"),
        ("bench: poisson\nconvergence: space", ":2: convergence: applies to a case"),
        ("parts:\n  a: {case: c.yaml, warmup: 1}", ":2: parts.a.warmup: unknown key; did you mean 'warm_up'?"),
    ],
)
def test_a_wrong_file_is_refused_with_line_and_key(read, text, message):
    with pytest.raises(LabError, match=r"s\.study\.yaml:\d+: ") as refusal:
        read(text)
    assert message in str(refusal.value)


def test_values_mean_what_they_say_also_in_a_file_from_windows(read):
    (part,) = read("\ufeffcase: c.yaml\r\nset: {a: 1e-8, b: no, c: '1', d: null}\r\nslurm: {time: 1:30:00}\r\n").parts
    assert points_of(part)[0].settings == {"a": 1e-8, "b": "no", "c": "1", "d": None}
    assert part.slurm == Slurm("1:30:00", None)


def test_parts_share_the_top_level_keys(read):
    first, second = read(
        "case: c.yaml\nrepeats: 3\nset: {a: 1}\nvary: {ranks: [1, 2]}\n"
        "parts: {first: {vary: {a: [5, 6]}}, second: {repeats: 1, set: {ranks: 4}}}"
    ).parts
    assert [(point.ranks, point.settings["a"]) for point in points_of(first)] == [(1, 5), (1, 6), (2, 5), (2, 6)]
    assert [(point.ranks, point.settings["a"]) for point in points_of(second)] == [(4, 1)]
    assert (first.repeats, second.repeats) == (3, 1)


@pytest.mark.parametrize(
    "factors", [(1, 1, 1), (1, 1, 7), (2, 2, 3), (3, 4, 6), (8, 8, 8), (8, 8, 16), (1, 2), (3, 4), (32, 32)]
)
def test_ranks_split_into_their_most_even_factors(factors):
    assert even_factors(int(np.prod(factors)), len(factors)) == factors


def test_only_the_names_that_are_used_become_constants():
    values = {"a": ["64*py", "1e5*ranks", "pxx", "px.csv"], "px": 1}
    assert rank_constants(values, 6, 2) == {"constants.ranks": 6, "constants.py": 3}


def test_restriction_is_exact_for_cubics_between_unrelated_grids():
    def field(centres):
        z, y, x = np.meshgrid(*centres[::-1], indexing="ij")
        return np.stack([x**3 * y, y**2 - z**3, x * y * z], axis=-1)

    fine = [np.linspace(0, 1, count) ** 1.5 for count in (13, 9, 7)]
    coarse = [np.linspace(0.02, 0.97, count) for count in (5, 6, 4)]
    np.testing.assert_allclose(restrict(field(fine), fine, coarse), field(coarse), atol=1e-13)


def test_no_cell_is_a_spreadsheet_formula_but_negative_numbers_stay():
    values = ["=1+1", "@a", "-pi", "+x", "-2.5e-3", -1, [1, 2], True, None]
    assert list(map(cell, values)) == ["'=1+1", "'@a", "'-pi", "'+x", "-2.5e-3", "-1", "[1, 2]", "true", ""]
