"""The limits on studies. Each is tried under a cap on memory and processor time, which a slow refusal would hit."""

import os
import subprocess
import sys

import pytest

CAPPED = ["sh", "-c", 'ulimit -v 2000000 && ulimit -t 60 && exec "$@"', "sh"]


def nested_aliases(first, times, levels):
    return f"a0: &a0 {first}\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * times}]\n" for i in range(levels))


def varying(count):
    return f"case: c.yaml\nvary: {{seed: {list(range(count))}}}\n"


PAST = {
    "size": ("#" * 4_000_001, "the limit of 4 MB"),
    "values": (varying(100_000), "the limit of 100000 values"),
    "aliases": (nested_aliases("[0]", 9, 20), "the limit of 100000 values"),
    "aliased_text": (nested_aliases("1" * 1_000_000, 9, 4), "the limit of 4000000 characters"),
    "nesting": ("set: " + "[\n " * 1_000_000, "the limit of 64 levels"),
    "nesting_by_aliases": (nested_aliases("0", 1, 70), "the limit of 64 levels"),
    "keys": (f"case: c.yaml\nset: { ({f'a{i}': 0 for i in range(1001)}) }", "the limit of 1000 keys"),
    "value": (f"case: c.yaml\nset: {{a: {[0.5] * 30_000}}}", "the limit of 100000 bytes"),
    "runs": (varying(99_000) + "repeats: 2", "the limit of 100000 runs"),
    "runs_of_all_parts": (varying(60_000) + "parts: {a: {}, b: {}}", "parts.b: brings the study to more than"),
}


def refusal(folder, study, case=""):
    (folder / "c.yaml").write_text(case)
    (folder / "s.yaml").write_text(study)
    command = [*CAPPED, sys.executable, "-m", "slurry_lab", "study", "s.yaml", "--dry-run"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread takes address space
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2, done.stderr
    return done.stderr


@pytest.mark.parametrize("study, words", PAST.values(), ids=PAST)
def test_study_past_a_limit_is_refused_with_the_limit(tmp_path, study, words):
    assert words in refusal(tmp_path, study)


@pytest.mark.parametrize(
    "case, words",
    [
        (nested_aliases("[0]", 9, 20), "at most 1000000 keys"),
        ("a: &a [*a]", "no anchor"),
        ("[\n " * 100_000, "64 deep"),
    ],
    ids=["aliases", "alias_of_itself", "nesting"],
)
def test_case_past_a_limit_is_left_for_slurry_to_refuse(tmp_path, case, words):
    assert words in refusal(tmp_path, "case: c.yaml", case)
