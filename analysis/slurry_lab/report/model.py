"""The time of a step on more ranks than this machine has:

    T(n) = c cells(n) + messages(n) latency + bytes(n) / bandwidth + reductions(n) t log2(n) / log2(m)

Cells and traffic are the busiest rank's, c is the measured computing time per cell, and t the time of a reduction
over the m ranks of `slurry bench machine`.
"""

import math
from dataclasses import dataclass

ASSUMPTIONS = [
    "The time of a step is the computing time per cell × the busiest rank's cells + messages × latency + bytes / "
    "bandwidth + reductions × the time of one. Nothing overlaps.",
    "The computing time per cell stays that of the timed run on the most ranks, less the communication that the "
    "model explains there; packing and waiting count as computing. So memory bandwidth grows with the ranks, and "
    "small boxes gain nothing from the cache.",
    "Messages, bytes and reductions are the program's own counts for each rank count.",
    "Every message has the latency and bandwidth measured here, without contention. If they were measured within "
    "one node, the model is optimistic: a cluster's network is usually slower than shared memory.",
    "The time of a reduction grows with the logarithm of the rank count.",
    "An iterative solver keeps the iterations per step of that run. All but multigrid need more as the grid grows.",
]


@dataclass(frozen=True)
class Traffic:
    messages: float = 0
    bytes: float = 0
    reductions: float = 0

    def plus(self, other: "Traffic", times: float) -> "Traffic":
        return Traffic(
            self.messages + times * other.messages,
            self.bytes + times * other.bytes,
            self.reductions + times * other.reductions,
        )


@dataclass(frozen=True)
class Network:
    latency: float
    bytes_per_second: float
    reduction_seconds: float
    ranks: int  # over which the reduction was timed; at least 2


def communication_seconds(traffic: Traffic, ranks: int, network: Network) -> float:
    reduction = network.reduction_seconds * math.log2(ranks) / math.log2(network.ranks)
    return (
        traffic.messages * network.latency + traffic.bytes / network.bytes_per_second + traffic.reductions * reduction
    )


def seconds_per_cell(seconds: float, cells: float, communication: float, explained: float | None) -> float:
    """The c of a timed run, of whose measured communication the model explains some.

    The rest is packing and waiting, which do not vanish on more ranks. Were it dropped, the modelled efficiency would
    jump above the measured one.
    """
    return (seconds - (communication if explained is None else min(communication, explained))) / cells
