"""Reports of made-up studies, whose findings are known."""

import base64
import csv
import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from slurry_lab import LabError
from slurry_lab.report import write_report
from slurry_lab.report.drawing import draw
from slurry_lab.report.files import file_stem
from slurry_lab.report.findings import find
from slurry_lab.report.loading import read_study
from slurry_lab.report.method_charts import GUIDE_OFFSET
from slurry_lab.report.page import charts_of
from slurry_lab.report.tables import left_out_table

LIMITS = {
    "ranks": 2,
    "memory_bytes_per_second": 15e9,
    "one_rank_memory_bytes_per_second": 10e9,
    "message_latency_seconds": 1e-3,
    "message_bytes_per_second": 1e9,
    "reduction_seconds": 1e-3,
}
ODD_NAME = "_<script>alert(\"x\")</script> $\\frac{$ & 'q', ../{{ 7 }} 流"


def part(name="part", **entries):
    return {"name": name, "kind": "case", "scaling": None, "convergence": None, "vary": ["ranks"]} | entries


def run(ranks=1, seconds=1, **columns):
    usual = {"part": "part", "run": "runs/0", "status": "finished", "timing_valid": "true", "cells": 1000}
    return usual | {"ranks": ranks, "seconds": seconds} | columns


def prediction(ranks, cells=1000, **entries):
    return {
        "settings": {},
        "ranks": ranks,
        "cells": cells,
        "cells_per_rank": cells / ranks,
        "iterative": False,
        "traffic_per_step": {"messages": 100, "bytes": 0, "reductions": 0},
        "traffic_per_iteration": None,
    } | entries


def write_study(folder, parts, rows, **entries):
    plan = {"name": "A study", "parts": parts, "versions": {"slurry": "1.2.3"}, "machine": {"host": "node7"}}
    (folder / "study.json").write_text(json.dumps(plan | {"bench_machine": LIMITS, "skipped": []} | entries))
    with (folder / "results.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    return read_study(folder)


def charts(study):
    return {chart.name: chart for chart in charts_of(study, study.parts[0])}


def findings(study):
    return {finding.topic: finding.text for finding in find(study)}


def drawn(chart, kind="measured"):
    return [{x: value.median for x, value in curve.values.items()} for curve in chart.curves if curve.kind == kind]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_untimed_runs_enter_no_timing_and_are_listed(tmp_path):
    rows = [
        *(run(ranks, seconds, wall_seconds=1800) for ranks, seconds in [(1, 8), (2, 5), (4, 4)]),
        run(2, 99, status="failed", error="it diverged", wall_seconds=1e6),
        run(4, 99, status="timed_out", wall_seconds=1e6),
        run(8, 0.1, timing_valid="false", wall_seconds=1e6),
    ]
    study = write_study(tmp_path, [part(scaling="strong")], rows, skipped=["16 ranks: too few cores"])
    assert drawn(charts(study)["time"]) == [{1: 8, 2: 5, 4: 4}]
    assert drawn(charts(study)["time"], "guide") == [{1: 8, 2: 4, 4: 2}]
    assert drawn(charts(study)["efficiency"]) == [{1: 1, 2: 0.8, 4: 0.5}]
    assert findings(study)["Scaling, measured"] == "Efficiency falls below 70% at 4 ranks (50%)."
    assert findings(study)["Core-hours"] == "The study's 3 timed runs took 3.5 core-hours."
    assert findings(study)["Skipped"] == "16 ranks: too few cores"
    reasons = [row[2:4] for row in left_out_table(study).rows]
    assert reasons == [["failed", "it diverged"], ["timed out", ""], ["oversubscribed", ""]]


def test_a_weak_series_follows_its_growing_grid(tmp_path):
    rows = [
        run(ranks, seconds, cells=1000 * ranks, solver=solver, grid=f"[{10 * ranks}, 10, 10]")
        for solver, ranks, seconds in [("a", 1, 1), ("a", 2, 1.25), ("b", 1, 2), ("b", 2, 4)]
    ]
    study = write_study(tmp_path, [part(scaling="weak", vary=["solver", "grid", "ranks"])], rows)
    assert drawn(charts(study)["efficiency"]) == [{1: 1, 2: 0.8}, {1: 1, 2: 0.5}]
    assert findings(study)["Scaling, measured"] == (
        "Efficiency falls below 70% at 2 ranks for b (50%). Efficiency stays at or above 70% up to 2 ranks for a (80%)."
    )


def test_the_fastest_solver_is_that_of_the_largest_grid(tmp_path):
    rows = [
        run(1, seconds, solver=solver, grid=f"[{side},{side}]", cells=side**2, iterations=side, status=status)
        for solver, side, seconds, status in [
            ("sor", 8, 1, "finished"),
            ("multigrid", 8, 2, "finished"),
            ("sor", 64, 30, "finished"),
            ("multigrid", 64, 10, "finished"),
            ("jacobi", 64, 5, "timed_out"),
        ]
    ]
    study = write_study(tmp_path, [part(kind="bench", vary=["solver", "grid"])], rows)
    assert findings(study)["Fastest solver"] == (
        "multigrid is the fastest at 64², with 10 s per solve. sor takes 3× as long. "
        "There is no valid time there for jacobi. Elsewhere the fastest is sor at 8²."
    )
    assert drawn(charts(study)["iterations"]) == [{64: 8, 4096: 64}] * 2
    assert set(charts(study)) == {"time-by-size", "iterations"}


def test_overlapping_repeats_settle_nothing(tmp_path):
    rows = [run(1, seconds, solver=solver) for solver, seconds in [("a", 1), ("a", 3), ("b", 2.5)]]
    assert "not settled" in findings(write_study(tmp_path, [part(vary=["solver"])], rows))["Fastest solver"]


def test_an_integrator_is_credited_for_longer_steps(tmp_path):
    rows = [run(1, time, dt=dt, **{"time.integrator": name}) for name, time, dt in [("euler", 1, 0.1), ("rk3", 3, 0.6)]]
    study = write_study(tmp_path, [part(vary=["time.integrator"])], rows)
    assert [bar.value.median for bar in charts(study)["integrators"].bars] == pytest.approx([10, 5])
    assert findings(study)["Fastest integrator"].startswith("rk3 is the fastest")


def test_shares_of_time_and_bandwidth(tmp_path):
    rows = [
        run(1, 2, phase_pressure=2, phase_communication=0, imbalance=1, memory_traffic_bytes=12e9),
        run(2, 1, phase_pressure=0.75, phase_communication=0.25, imbalance=1.1, memory_traffic_bytes=12e9),
    ]
    found = charts(write_study(tmp_path, [part()], rows))
    assert found["phases"].bars[1].shares == {"pressure": 0.75, "communication": 0.25}
    assert drawn(found["communication"]) == [{1: 0, 2: 0.25}]
    assert drawn(found["imbalance"]) == [{1: 1, 2: 1.1}]
    assert [bar.value.median for bar in found["bandwidth"].bars] == pytest.approx([0.6, 0.8])


def test_the_bandwidth_grows_with_a_run_s_nodes(tmp_path):
    rows = [run(2 * nodes, nodes=nodes, memory_traffic_bytes=6e9) for nodes in (1, 4)]
    study = write_study(tmp_path, [part()], rows, bench_machine=LIMITS | {"ranks": 4, "nodes": 2})
    assert [bar.value.median for bar in charts(study)["bandwidth"].bars] == pytest.approx([0.8, 0.2])


def test_the_model_goes_on_from_the_last_timed_run(tmp_path):
    iterative = {"iterative": True, "traffic_per_iteration": {"messages": 0, "bytes": 0, "reductions": 5}}
    rows = [run(1, 8), run(2, 4.15, phase_communication=0.5, iterations_per_step=10), run(4, 99, timing_valid="false")]
    study = write_study(tmp_path, [part(predictions=[prediction(n, **iterative) for n in (1, 2, 4, 16, 64)])], rows)
    expected = {4: 2 + 0.1 + 0.1, 16: 0.5 + 0.1 + 0.2, 64: 0.125 + 0.1 + 0.3}
    assert drawn(charts(study)["model-time"], "model") == [pytest.approx(expected)]
    assert drawn(charts(study)["model-time"]) == [{1: 8, 2: 4.15}]
    assert findings(study)["Scaling, measured"] == "Efficiency stays at or above 70% up to 2 ranks (96%)."
    assert findings(study)["Scaling, modelled and not measured"] == "Efficiency falls below 70% at 16 ranks (62%)."
    assert "model, not measured" in [text.get_text() for text in draw(charts(study)["model-time"], {}).legends[0].texts]


def test_a_measured_fall_is_not_credited_to_the_model(tmp_path):
    rows = [run(1, 4), run(2, 3), run(2, 5)]
    found = findings(write_study(tmp_path, [part(predictions=[prediction(n) for n in (4, 20)])], rows))
    assert found["Scaling, modelled and not measured"].endswith("already below 70%, the model gives 40% at 20 ranks.")
    assert found["Caution"].startswith("Repeats differ by up to 1.67× (2 ranks)")


def test_a_weak_model_keeps_the_work_per_rank(tmp_path):
    predictions = [prediction(n, 1000 * n, settings={"grid": f"[{n},1000]"}) for n in (1, 2, 64)]
    rows = [run(n, 0.4, cells=1000 * n, grid=f"[{n},1000]") for n in (1, 2)]
    study = write_study(tmp_path, [part(scaling="weak", vary=["grid", "ranks"], predictions=predictions)], rows)
    assert drawn(charts(study)["model-efficiency"], "model") == [pytest.approx({64: 0.8})]


@pytest.mark.parametrize(
    ("iterative", "limits", "reason"),
    [(True, LIMITS, "traffic is unknown"), (False, LIMITS | {"message_latency_seconds": None}, "were not timed")],
)
def test_nothing_is_modelled_from_what_is_unknown(tmp_path, iterative, limits, reason):
    study = write_study(
        tmp_path, [part(predictions=[prediction(8, iterative=iterative)])], [run()], bench_machine=limits
    )
    assert not charts(study)
    assert reason in findings(study)["Scaling, modelled and not measured"]


def test_order_of_each_integrator(tmp_path):
    steps = [0.4, 0.2, 0.05, 0.025]
    rows = [
        run(dt=dt, solution_error=dt**order - finer**order if finer else "", integrator=name, **{"time.dt": dt})
        for name, order in [("euler", 1), ("rk3", 3)]
        for dt, finer in zip(steps, [*steps[1:], None], strict=True)
    ]
    study = write_study(tmp_path, [part(convergence="time", vary=["integrator", "time.dt"])], rows)
    assert findings(study)["Order of accuracy in time"] == "The finest three runs give 1.00 for euler; 3.00 for rk3."
    assert drawn(charts(study)["order"]) == [pytest.approx({0.2: order, 0.05: order}) for order in (1, 3)]
    convergence = charts(study)["convergence"]
    for measured, guide in zip(drawn(convergence), drawn(convergence, "guide"), strict=True):
        assert guide == pytest.approx({dt: GUIDE_OFFSET * error for dt, error in measured.items()})


def test_many_series_are_split_into_panels_with_one_legend(tmp_path):
    rows = [
        run(ranks, side / ranks, solver=f"solver {index}", grid=f"[{side},{side}]", cells=side**2)
        for side in (8, 16, 32)
        for index in range(10)
        for ranks in (1, 2)
    ]
    figure = draw(charts(write_study(tmp_path, [part(vary=["grid", "solver", "ranks"])], rows))["efficiency"], {})
    assert [axes.get_title() for axes in figure.axes] == ["8²", "16²", "32²"]
    assert len({(line.get_color(), line.get_marker()) for line in figure.legends[0].legend_handles[:10]}) == 10


def test_a_solver_keeps_its_colour_where_another_is_missing(tmp_path):
    rows = [run(1, solver=name, grid=side, cells=side, iterations=9) for name in "ab" for side in (8, 16)]
    found, palette = charts(write_study(tmp_path, [part(vary=["solver", "grid", "ranks"])], rows)), {}
    both = found["iterations"]
    first = draw(both, palette).axes[0].lines[1].get_color()
    assert draw(replace(both, curves=both.curves[1:]), palette).axes[0].lines[0].get_color() == first


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    solve = {"history_iterations": [0, 1, 2], "residual_history": [1, 1e-3, 0]}
    (tmp_path / "runs/0").mkdir(parents=True)
    (tmp_path / "runs/0/bench.json").write_text(json.dumps(solve))
    rows = [run(part=ODD_NAME, solver=name) for name in (ODD_NAME, "sor")]
    rows.append(run(part=ODD_NAME, solver="sor", status="failed", error=ODD_NAME))
    study = write_study(tmp_path, [part(ODD_NAME, kind="bench", vary=["solver"])], rows, name=ODD_NAME)
    assert drawn(charts(study)["residuals"], "history") == [{0: 1, 1: 1e-3}] * 2
    done = subprocess.run([sys.executable, "-m", "slurry_lab", "report", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{tmp_path / 'report.html'}\n"), done.stderr
    assert "Warning" not in done.stderr

    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert all(text in page.text for text in (ODD_NAME, "1.2.3", "node7"))
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    pictures = {base64.b64decode(address.partition(",")[2]) for address in page.addresses if "svg+xml" in address}
    files = sorted(tmp_path.glob("figures/*.svg"))
    assert [path.stem.partition("_")[2] for path in files] == ["cost", "residuals"]
    assert pictures == {path.read_bytes() for path in files}
    for path in files:
        assert not any(element.tag.endswith("script") for element in ElementTree.parse(path).iter())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_file_names_are_plain_and_distinct():
    taken = set()
    stems = [file_stem(name, taken) for name in ("A b", "a/b", "../$", "流", "x" * 300)]
    assert stems == ["a-b", "a-b-2", "part", "part-2", "x" * 60]


def test_only_the_reports_own_stale_figures_are_removed(tmp_path):
    write_study(tmp_path, [part(vary=["solver"])], [run(solver="a"), run(solver="b")])
    write_report(tmp_path)
    assert (tmp_path / "figures/part_cost.pdf").exists()
    (tmp_path / "figures/part_mine.pdf").write_text("mine")
    write_study(tmp_path, [part()], [run(status="failed", seconds="", cells="")])
    assert "failed" in Page(write_report(tmp_path)).text
    assert [path.name for path in tmp_path.glob("figures/part*")] == ["part_mine.pdf"]


def test_wrong_folders_are_refused_with_the_reason(tmp_path):
    with pytest.raises(LabError, match="it has no study.json"):
        write_report(tmp_path)
    with pytest.raises(LabError, match="results.csv:3: .*'soon'"):
        write_study(tmp_path, [part()], [run(), run(seconds="soon")])
    with pytest.raises(LabError, match="'other', which is no part"):
        write_study(tmp_path, [part()], [run(part="other")])
    (tmp_path / "study.json").write_text("{}")
    with pytest.raises(LabError, match="study.json: 'parts' is missing"):
        write_report(tmp_path)
