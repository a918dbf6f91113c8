"""What is timed: each job, its target, its peers and its inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from inputs import Array, Inputs

Draw = Callable[[Inputs], list[Array]]


@dataclass
class Case:
    name: str
    draw: Draw
    """X and Y; X alone for an embedding; the whole collection for many pairs."""
    options: dict[str, float | str] = field(default_factory=dict)
    """Flags of `serw`, which the peers read too."""
    weighted: bool = False


@dataclass
class Job:
    key: str
    title: str
    method: str
    target: float
    peers: list[str]
    """Functions of peers.py, the likeliest to be fastest first."""
    cases: list[Case]


def digits(count: int) -> Draw:
    return lambda i: [i.sample(i.mnist, count), i.sample(i.usps, count)]


def clothes(count: int) -> Draw:
    return lambda i: [i.sample(i.mnist, count), i.sample(i.fashion, count)]


def clouds(n: int, m: int, dim: int, other_dim: int | None = None) -> Draw:
    return lambda i: [i.normal(n, dim), i.cube(m, other_dim or dim)]


def near_copies(count: int) -> Draw:
    def draw(i: Inputs) -> list[Array]:
        points = i.cauchy(count, 3)
        return [points, i.sample(points + 0.05 * i.normal(count, 3), count)]

    return draw


def planes(count: int, dim: int) -> Draw:
    def draw(i: Inputs) -> list[Array]:
        axes = i.normal(2, dim)
        return [points @ axes for points in clouds(count, count, 2)(i)]

    return draw


def horses(frame: int, count: int = 8431) -> Draw:
    return lambda i: [i.horse(0, count), i.horse(frame, count)]


def mnist(count: int) -> Draw:
    return lambda i: [i.sample(i.mnist, count)]


def embedding(method: str, title: str) -> Job:
    cases = [
        Case(f"MNIST {count:,}, d = {dim}", mnist(count), {"dim": dim})
        for count, dim in [(1000, 2), (1000, 48), (4000, 48)]
    ]
    return Job(method, title, method, 3, [f"sklearn_{method}"], cases)


JOBS = [
    Job(
        "ot",
        "Exact OT",
        "ot",
        10,
        ["pot_emd", "scipy_assignment"],
        [
            Case("MNIST–Fashion 1,000", clothes(1000)),
            Case("MNIST–Fashion 1,000, weighted", clothes(1000), weighted=True),
            Case("MNIST–Fashion 4,000", clothes(4000)),
            Case("horse 8,431", horses(9)),
            Case("horse 4,000, weighted", horses(5, 4000), weighted=True),
            Case("2-D 1,000", clouds(1000, 1000, 2)),
            Case("2-D 1,000, weighted", clouds(1000, 1000, 2), weighted=True),
            Case("2-D 5,000", clouds(5000, 5000, 2)),
            Case("3-D 5,000 × 1,500", clouds(5000, 1500, 3)),
            Case("8-D clusters 3,000", lambda i: [i.clusters(3000, 8), i.clusters(3000, 8)]),
            Case("50-D 3,000", clouds(3000, 3000, 50)),
            Case("heavy tails 3,000", lambda i: [i.cauchy(3000, 3), i.cauchy(3000, 3)]),
            Case("heavy tails and their near copy 3,000", near_copies(3000)),
            Case("a plane in 40-D 3,000", planes(3000, 40)),
            Case("duplicates and ties 3,000", lambda i: [i.lattice(3000, 20), i.lattice(3000, 30)]),
        ],
    ),
    Job(
        "gw",
        "GW",
        "gw",
        10,
        ["pot_gw"],
        [
            Case("MNIST–USPS 1,000", digits(1000)),
            Case("MNIST–Fashion 1,000", clothes(1000)),
            Case(
                "USPS–Fashion 1,200 × 1,000, weighted",
                lambda i: [i.sample(i.usps, 1200), i.sample(i.fashion, 1000)],
                weighted=True,
            ),
            Case("SNARE-seq 1,047", lambda i: [i.cells("atac"), i.cells("rna")]),
            Case("horse 1,500", horses(8, 1500)),
            Case("2-D against 3-D 1,000", clouds(1000, 1000, 2, 3)),
            Case("duplicates and ties 1,000", lambda i: [i.lattice(1000, 20), i.lattice(1000, 30)]),
        ],
    ),
    Job("horse", "GW, a full horse pair", "gw", 100, ["pot_gw"], [Case("horse 8,431", horses(3))]),
    Job(
        "pairs",
        "GW, many pairs, one core",
        "matrix",
        5,
        ["pot_gw_matrix"],
        [
            Case(
                "780 pairs of 100 horse vertices",
                lambda i: [i.horse(frame % 24, 100) for frame in range(40)],
            ),
            Case(
                "780 pairs of 100 USPS images", lambda i: [i.sample(i.usps, 100) for _ in range(40)]
            ),
            Case(
                "190 pairs of 80 to 118 horse vertices",
                lambda i: [i.horse(frame, 80 + 2 * frame) for frame in range(20)],
            ),
            Case(
                "190 pairs of trees of 100 nodes",
                lambda i: [i.tree(100) for _ in range(20)],
                {"metric": "precomputed"},
            ),
        ],
    ),
    Job(
        "entropic-gw",
        "Entropic GW",
        "entropic-gw",
        5,
        ["pot_entropic_gw", "ott_entropic_gw"],
        [
            Case("MNIST–USPS 1,000, ε = 0.002", digits(1000), {"epsilon": 0.002}),
            Case("horse 1,000, ε = 0.02", horses(6, 1000), {"epsilon": 0.02}),
        ],
    ),
    Job(
        "sinkhorn",
        "Sinkhorn",
        "sinkhorn",
        3,
        ["pot_sinkhorn", "ott_sinkhorn"],
        [
            Case("MNIST–Fashion 1,000, ε = 0.02", clothes(1000), {"epsilon": 0.02}),
            Case("MNIST–Fashion 1,000, ε = 0.1", clothes(1000), {"epsilon": 0.1}),
            Case("dense 784-D 1,000, ε = 50", clouds(1000, 1000, 784), {"epsilon": 50}),
            Case("horse 4,000, ε = 0.01", horses(6, 4000), {"epsilon": 0.01}),
            Case(
                "3-D 3,000 × 2,000, weighted, ε = 0.1",
                clouds(3000, 2000, 3),
                {"epsilon": 0.1},
                weighted=True,
            ),
        ],
    ),
    Job(
        "sgw",
        "SGW",
        "sgw",
        3,
        ["numpy_sgw"],
        [
            Case("horse 8,431", horses(6)),
            Case("10-D 100,000", clouds(100_000, 100_000, 10)),
            Case("3-D 2,000", clouds(2000, 2000, 3)),
        ],
    ),
    embedding("isomap", "Isomap"),
    embedding("lle", "LLE"),
    embedding("smacof", "SMACOF"),
    Job(
        "serw",
        "SERW",
        "serw",
        10,
        ["plain_serw"],
        [
            Case("MNIST–USPS 1,000, LLE, d = 48", digits(1000), {"embed": "lle", "dim": 48}),
            Case("horse 3,000, MDS, d = 2", horses(6, 3000), {"embed": "mds", "dim": 2}),
        ],
    ),
]


def samples(count: int) -> Draw:
    return lambda i: [i.normal(count, 3), i.normal(count, 3)]


def unequal_samples(count: int) -> Draw:
    return lambda i: [i.normal(count, 3), i.normal(count * 9 // 10, 3)]


def skewed_samples(count: int) -> Draw:
    return lambda i: [np.exp(points) for points in samples(count)(i)]


GROWTH: list[tuple[str, str, Callable[[int], Draw], int]] = [
    ("Exact OT, 3-D samples", "ot", samples, 10_000),
    ("Exact OT, 3-D samples, Y a tenth smaller", "ot", unequal_samples, 10_000),
    ("Exact OT, log-normal 3-D samples", "ot", skewed_samples, 10_000),
    ("FSERW, 3-D samples", "fserw", samples, 10_000),
    ("GW, horse surfaces", "gw", lambda count: horses(6, count), 4_000),
    ("SGW, 3-D samples", "sgw", samples, 100_000),
    ("Sinkhorn, 3-D samples", "sinkhorn", samples, 3_000),
]
"""Each is run alone, at n and at 10 n: title, method, inputs and n."""
