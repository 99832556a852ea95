"""Applies the model to a study's measurements and predicted traffic."""

from dataclasses import dataclass

from slurry_lab.report.measures import Spread, efficiency
from slurry_lab.report.model import Network, communication_seconds, seconds_per_cell
from slurry_lab.report.results import Part, Prediction, Study
from slurry_lab.report.series import Series, along_ranks, work_per_rank
from slurry_lab.wording import CELLS_PER_RANK


@dataclass(frozen=True)
class Forecast:
    series: Series
    seconds: dict[int, Spread]  # modelled, for the rank counts past the timed ones
    efficiency: dict[int, Spread]  # of those, against the measured time on the fewest ranks


def predictions_for(part: Part, series: Series) -> dict[int, Prediction]:
    def belongs(prediction: Prediction) -> bool:
        settings = prediction.settings | {CELLS_PER_RANK: work_per_rank(prediction.cells, prediction.ranks)}
        return all(settings.get(key) == text for key, text in series.settings.items())

    return {prediction.ranks: prediction for prediction in part.predictions if belongs(prediction)}


def traffic_seconds(prediction: Prediction | None, iterations: float, network: Network) -> float | None:
    if not (prediction and prediction.per_step and prediction.per_iteration):
        return None
    return communication_seconds(
        prediction.per_step.plus(prediction.per_iteration, iterations), prediction.ranks, network
    )


def forecast_series(part: Part, series: Series, network: Network) -> Forecast | None:
    measured, predictions = series.seconds_by_ranks, predictions_for(part, series)
    if not measured:
        return None
    last, nothing = series.points[max(measured)], Spread.exact(0)
    cells = predictions[last.ranks].cells_per_rank if last.ranks in predictions else (last.size() or 0) / last.ranks
    if not cells:
        return None
    iterations = (last.outcome("iterations_per_step") or nothing).median
    per_cell = seconds_per_cell(
        measured[last.ranks].median,
        cells,
        (last.timing("phase_communication") or nothing).median,
        traffic_seconds(predictions.get(last.ranks), iterations, network),
    )
    seconds = {
        ranks: Spread.exact(per_cell * prediction.cells_per_rank + traffic)
        for ranks, prediction in sorted(predictions.items())
        if ranks > last.ranks and (traffic := traffic_seconds(prediction, iterations, network)) is not None
    }
    if per_cell <= 0 or not seconds:
        return None
    efficiencies = efficiency(measured | seconds, part.weak)
    return Forecast(series, seconds, {ranks: efficiencies[ranks] for ranks in seconds})


def forecasts(study: Study, part: Part) -> list[Forecast]:
    network = study.network
    if not network:
        return []
    return [found for series in along_ranks(part) if (found := forecast_series(part, series, network))]


def why_not_modelled(study: Study, part: Part) -> str | None:
    if part.predictions and not study.network:
        return "There is no model, since messages were not timed: that takes a machine with two cores or more."
    unknown = [
        series.label or "this case"
        for series in along_ranks(part)
        if any(not (entry.per_step and entry.per_iteration) for entry in predictions_for(part, series).values())
    ]
    return f"The solver's traffic is unknown, so there is no model for {'; '.join(unknown)}." if unknown else None
