"""The lid-driven cavity at Re 1000, as shipped.

The figures are from tables 9 and 10 of Botella and Peyret, "Benchmark spectral results on the lid-driven cavity flow",
Computers & Fluids 27 (1998), mirrored to a lid that moves towards +x. They include the extremes of both profiles.
"""

import numpy as np
import pytest

from harness import CONFIGS, largest

U_BY_Y = {
    0.0547: -0.1812881,
    0.1016: -0.3004561,
    0.1719: -0.3885691,
    0.2813: -0.2803696,
    0.5: -0.0620561,
    0.7344: 0.1886747,
    0.8516: 0.3372212,
    0.9531: 0.4723329,
    0.9766: 0.6644227,
}
V_BY_X = {
    0.0625: 0.2807056,
    0.0938: 0.3330442,
    0.1563: 0.3769189,
    0.2344: 0.3253592,
    0.5: 0.0257995,
    0.8047: -0.3202137,
    0.9063: -0.5264392,
    0.9453: -0.4103754,
    0.9688: -0.2279225,
}


@pytest.fixture(scope="module")
def cavity(module_slurry):
    return module_slurry.run(CONFIGS / "cavity.yaml")


@pytest.mark.parametrize(
    "line, axis, column, published",
    [("vertical", "y", "velocity_x", U_BY_Y), ("horizontal", "x", "velocity_y", V_BY_X)],
    ids=["vertical", "horizontal"],
)
def test_centre_line_matches_botella_and_peyret(cavity, line, axis, column, published):
    probe = cavity.probe(line)
    final = probe["time"] == probe["time"][-1]
    error = largest(np.interp(list(published), probe[axis][final], probe[column][final]) - list(published.values()))
    print("error", error)
    assert error < 0.01


def test_divergence_does_not_build_up(cavity):
    assert cavity.history["fluid.max_divergence"].max() < 1e-11
