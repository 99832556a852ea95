"""Speed-up, efficiency, order and the model, on data whose answers are known."""

import pytest

from slurry_lab.report.measures import Spread, core_hours, efficiency, first_below, observed_order, speed_up
from slurry_lab.report.model import Network, Traffic, communication_seconds, seconds_per_cell


def exact(seconds):
    return {ranks: Spread.exact(time) for ranks, time in seconds.items()}


def medians(values):
    return {ranks: value.median for ranks, value in values.items()}


def test_amdahls_law():
    seconds = exact({ranks: 0.1 + 0.9 / ranks for ranks in (16, 1, 4, 2, 8)})
    assert medians(speed_up(seconds)) == pytest.approx({1: 1, 2: 20 / 11, 4: 40 / 13, 8: 80 / 17, 16: 6.4})
    assert medians(efficiency(seconds)) == pytest.approx({1: 1, 2: 10 / 11, 4: 10 / 13, 8: 10 / 17, 16: 0.4})
    assert first_below(efficiency(seconds)) == 8


def test_a_series_may_start_on_several_ranks():
    seconds = exact({4: 12, 8: 6, 24: 2.5})
    assert medians(speed_up(seconds)) == pytest.approx({4: 1, 8: 2, 24: 4.8})
    assert medians(efficiency(seconds)) == pytest.approx({4: 1, 8: 1, 24: 0.8})
    assert first_below(efficiency(seconds)) is None


def test_weak_scaling_is_ideal_at_constant_time():
    seconds = exact({1: 2, 2: 2, 8: 4})
    assert medians(efficiency(seconds, weak=True)) == {1: 1, 2: 1, 8: 0.5}
    assert medians(speed_up(seconds, weak=True)) == {1: 1, 2: 2, 8: 4}


def test_the_slowest_repeat_gives_the_lowest_efficiency():
    seconds = {1: Spread.of([8, 100, 7]), 2: Spread.of([5, 4, 8])}
    assert efficiency(seconds)[2] == pytest.approx((0.8, 0.5, 1))


def test_exactly_the_floor_is_not_below_it():
    assert first_below(exact({1: 1, 2: 0.7, 4: 0.699})) == 4


def test_core_hours():
    assert core_hours([(4, 1800), (1, 3600)]) == 3


@pytest.mark.parametrize("order", [-1, 0.5, 1, 2, 3, 4])
@pytest.mark.parametrize("steps", [(0.4, 0.2, 0.1), (1 / 16, 1 / 24, 1 / 64), (0.1, 0.02, 0.015)])
def test_order_for_any_refinement(order, steps):
    coarse, middle, fine = (7 + 3 * step**order for step in steps)
    assert observed_order(steps, [abs(coarse - middle), abs(middle - fine)]) == pytest.approx(order, abs=1e-6)


def test_equal_solutions_have_no_order():
    assert observed_order((4, 2, 1), [1e-3, 0]) is None


def test_model_adds_messages_bytes_and_reductions():
    network = Network(latency=1e-6, bytes_per_second=1e9, reduction_seconds=2e-6, ranks=4)
    traffic = Traffic(4, 1000, 1).plus(Traffic(2, 1000, 1), times=3)
    assert traffic == Traffic(10, 4000, 4)
    assert communication_seconds(traffic, 64, network) == pytest.approx((10 + 4 + 4 * 2 * 3) * 1e-6)
    assert communication_seconds(Traffic(0, 0, 5), 1, network) == 0


@pytest.mark.parametrize(("explained", "expected"), [(1, 0.09), (5, 0.07), (None, 0.07)])
def test_waiting_that_the_model_cannot_explain_counts_as_computing(explained, expected):
    assert seconds_per_cell(10, 100, communication=3, explained=explained) == pytest.approx(expected)
