"""The method: find the peer's best settings, run both programs in turn, check the results, and divide the medians."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from slurry_lab.compare.contest import Contest, FailedRun, Result, Sample
from slurry_lab.errors import MISSED, LabError

CLOSE_SECOND = 1.5  # one trial is noisy, so a runner-up within this factor of the best stays in


@dataclass(frozen=True)
class Comparison:
    """The fields are the keys of `--json`."""

    case: str
    ratio: float
    ratio_min: float
    ratio_max: float
    timed: str
    slurry_seconds: list[float]
    peer_seconds: list[float]
    peer_setting: str
    compared: str
    slurry_result: Result
    peer_result: Result
    slurry_errors: dict[str, float]
    peer_errors: dict[str, float]


def shortlist(contest: Contest, tell: Callable[[str], None]) -> list[str]:
    """Trials only choose. Their times are not counted, since the least of several is biased."""
    if len(contest.theirs) == 1:
        return list(contest.theirs)
    seconds = {}
    for setting, measure in contest.theirs.items():
        try:
            seconds[setting] = measure().seconds
            tell(f"trial of {setting}: {seconds[setting]:.3g} s")
        except FailedRun as failure:
            tell(f"trial of {setting} failed: {failure}")
    if not seconds:
        raise FailedRun(f"{contest.case}: the peer failed with every setting")
    best = sorted(seconds, key=seconds.__getitem__)[:2]
    return [setting for setting in best if seconds[setting] <= CLOSE_SECOND * seconds[best[0]]]


def require_agreement(contest: Contest, ours: Sample, theirs: Sample, setting: str) -> None:
    if not contest.agree(ours.result, theirs.result):
        raise LabError(
            f"{contest.case}: the programs did not compute the same thing: the {contest.compared} is "
            f"{ours.result!r} in Slurry and {theirs.result!r} in the peer ({setting})",
            MISSED,
        )


def compare(contest: Contest, repeats: int, tell: Callable[[str], None]) -> Comparison:
    ours: list[Sample] = []
    theirs: dict[str, list[Sample]] = {setting: [] for setting in shortlist(contest, tell)}
    for repeat in range(repeats):
        tell(f"round {repeat + 1} of {repeats}")
        ours.append(contest.ours())
        for setting, samples in theirs.items():
            samples.append(contest.theirs[setting]())
            require_agreement(contest, ours[-1], samples[-1], setting)

    best = min(theirs, key=lambda setting: median(sample.seconds for sample in theirs[setting]))
    our_seconds, their_seconds = ([sample.seconds for sample in samples] for samples in (ours, theirs[best]))
    return Comparison(
        case=contest.case,
        ratio=median(their_seconds) / median(our_seconds),
        ratio_min=min(their_seconds) / max(our_seconds),
        ratio_max=max(their_seconds) / min(our_seconds),
        timed=contest.timed,
        slurry_seconds=our_seconds,
        peer_seconds=their_seconds,
        peer_setting=best,
        compared=contest.compared,
        slurry_result=ours[-1].result,
        peer_result=theirs[best][-1].result,
        slurry_errors=dict(ours[-1].errors),
        peer_errors=dict(theirs[best][-1].errors),
    )
