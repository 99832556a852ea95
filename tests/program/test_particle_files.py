"""Particles from CSV files."""

import json

import numpy as np
import pytest

from harness import assert_same_particles
from test_seeding import BALL, GRAIN, STILL, case_of, first

FROM_FILE = {"place": {"file": "dust.csv"}}
CLEAN = "x,y,z,diameter,velocity_y\n0.125,0.25,0.75,0.01,-1.5\n0.9,0.8,0.1,0.02,2\n"


def write(slurry, text):
    (slurry.folder / "dust.csv").write_bytes(text.encode() if isinstance(text, str) else text)


SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "wide": CLEAN.replace(",", "\t").encode("utf-16"),
    "continental": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "typed": "2024 run, second try\n\n# x and y in m\n" + CLEAN.upper().replace(",", " , ").replace("\n", "\n,,\n"),
    "numpy": "# " + CLEAN.replace(",", " ").rstrip(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_columns_take_the_place_of_formulas_however_the_file_was_saved(slurry, spelling):
    write(slurry, SPELLINGS[spelling])
    particles = first(slurry.run(case_of(dust=GRAIN | FROM_FILE | {"velocity": ["2*x", "sqrt(-y)", 3]})))
    assert particles["position"].tolist() == [[0.125, 0.25, 0.75], [0.9, 0.8, 0.1]]
    assert particles["velocity"].tolist() == [[0.25, -1.5, 3], [1.8, 2, 3]]
    assert particles["diameter"].tolist() == [0.01, 0.02]


@pytest.mark.parametrize("text", ["x,y,spin\n0.5,0.25,3\n", "x,y,z,spin_x,spin_z\n0.5,0.25,0,0,3\n"])
def test_a_plane_case_needs_no_z(slurry, text):
    write(slurry, text)
    particles = first(slurry.run(case_of((1, 1), dust=GRAIN | FROM_FILE | {"diameter": 0.1})))
    assert particles["position"].tolist() == [[0.5, 0.25, 0]]
    assert particles["spin"].tolist() == [[0, 0, 3]]


def write_long(slurry, count=40000):
    """Longer than any piece that is read or sent at a time, with numbers of all lengths and sizes."""
    random = np.random.default_rng(1)
    rows = random.random((count, 3))
    rows[:, 2] = random.normal(size=count) * 10.0 ** random.integers(-30, 5, count)
    formats = ["{!r}", "{:.18e}", "{:.6g}", "{:.25f}"]
    fields = [[formats[i % 4].format(value) for value in row] for i, row in enumerate(rows.tolist())]
    write(slurry, "x,y,velocity_x\r\n" + "".join(",".join(row) + "\r\n" for row in fields))
    return np.array([[float(field) for field in row] for row in fields])


@pytest.mark.quick
def test_a_long_file_is_read_to_the_last_bit_and_copied(slurry):
    rows, case = write_long(slurry), case_of((1, 1), dust=STILL | FROM_FILE)
    assert json.loads(slurry.check(case, extra=["--json"]).stdout)["particles"] == len(rows)
    run = slurry.run(case, ranks=3)
    particles = first(run)
    assert np.array_equal(particles["position"][:, :2], rows[:, :2])
    assert np.array_equal(particles["velocity"][:, 0], rows[:, 2])
    assert (run.folder / "inputs/dust.csv").read_bytes() == (slurry.folder / "dust.csv").read_bytes()
    (slurry.folder / "dust.csv").unlink()
    assert_same_particles(first(slurry.run(run.folder / "case.yaml")), particles)


def test_the_end_of_a_long_file_is_checked_and_checksummed(slurry):
    rows, case = write_long(slurry), case_of((1, 1), dust=STILL | FROM_FILE)
    slurry.resume(case)
    whole = (slurry.folder / "dust.csv").read_bytes()
    write(slurry, whole + b"0.5,0.5,0\r\n")
    assert "dust.place.file" in slurry.resume(case, "time.steps=2", status=2).stderr
    write(slurry, whole + b"0.5,1.5,0\r\n")
    message = f"dust.csv:{len(rows) + 2}: (0.5, 1.5) is outside the domain"
    assert message in slurry.check(case, status=2, ranks=2).stderr
    assert message in slurry.refuse(case, ranks=2)


REFUSALS = [
    (CLEAN.replace("velocity_y", "velocty_y"), "dust.csv:1: unknown column 'velocty_y'; did you mean 'velocity_y'?"),
    (CLEAN.replace("diameter", "diamter"), "dust.csv:1: unknown column 'diamter'; did you mean 'diameter'?"),
    ("x,y,z,note\n0,0,0,first\n", "dust.csv:1: unknown column 'note'"),
    (CLEAN.replace("velocity_y", "id"), "dust.csv:1: unknown column 'id'; ids count from 0"),
    (CLEAN.replace("velocity_y", "X"), "dust.csv:1: the column 'x' comes twice"),
    ("," + CLEAN, "dust.csv:1: column 1 has no name"),
    (CLEAN.replace("z", "spin_z"), "dust.csv:1: the case is 3D, so the file needs a column 'z'"),
    (CLEAN.split("\n", 1)[1], "dust.csv:1: expected a header"),
    ("", "dust.csv:1: expected a header"),
    ("x,y,z\n", "dust.csv:1: there are no rows"),
    (
        CLEAN.replace("-1.5", "nan"),
        "dust.csv:2: expected a number, found 'nan', which is not finite (column velocity_y)",
    ),
    (CLEAN.replace("0.9", "1e999"), "dust.csv:3: expected a number, found '1e999'"),
    (CLEAN.replace("0.8", ""), "dust.csv:3: a number is missing (column y)"),
    (CLEAN.replace("0.02", "0"), "dust.csv:3: diameter must be above 0"),
    (CLEAN.replace(",2\n", "\n"), "dust.csv:3: expected 5 columns, found 4"),
    (CLEAN + "\n0.5,0.5,0.5,0.1,0\n", "dust.csv:5: (0.5, 0.5, 0.5) is inside the obstacle ball"),
    (b"PK\x03\x04\x00\x00", "dust.csv is not text"),
]


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusals(slurry, text, message):
    write(slurry, text)
    case = case_of(obstacles=BALL, dust=GRAIN | FROM_FILE)
    assert message in slurry.check(case, status=2).stderr
    assert message in slurry.refuse(case)
