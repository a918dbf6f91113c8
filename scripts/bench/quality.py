"""How good GW's optima are, where the answer or a good one is known.

Each check yields, for each of its trials, whether serw met the mark.
"""

from collections.abc import Callable, Iterator
from itertools import permutations

import numpy as np

from inputs import Array, Inputs
from measure import Problem
from peers import gw_objective

TRIALS = 100


def gw(x: Array, y: Array) -> float:
    return Problem("gw", [x, y]).serw(repeats=1).objective


def distances(points: Array) -> Array:
    return np.asarray(np.linalg.norm(points[:, None] - points, axis=2))


def global_optima(inputs: Inputs) -> Iterator[bool]:
    """GW is concave on Euclidean distances, so some permutation is a global optimum."""
    for trial in range(TRIALS):
        count = 6 + trial % 3
        x, y = inputs.normal(count, 2 + trial % 4), inputs.cube(count, 2 + trial % 5)
        orders = np.array(list(permutations(range(count))))
        shuffled = distances(y)[orders[:, :, None], orders[:, None, :]]
        least = ((shuffled - distances(x)) ** 2).mean(axis=(1, 2)).min()
        yield bool(gw(x, y) <= least * (1 + 1e-9))


def planted_matches(inputs: Inputs) -> Iterator[bool]:
    for trial in range(TRIALS):
        count, dim = (50, 200, 500)[trial % 3], (2, 3, 5, 10)[trial % 4]
        draw = (inputs.normal, inputs.cube, inputs.clusters, inputs.normal, inputs.cube)[trial % 5]
        x = draw(count, dim)
        noisy = x + 0.05 * float(x.std()) * inputs.normal(count, dim)
        y = inputs.sample(noisy @ np.linalg.qr(inputs.normal(dim, dim)).Q, count)
        planted = ((distances(x) - distances(noisy)) ** 2).mean()
        yield bool(gw(x, y) <= planted * (1 + 1e-9))


def beside_pot(
    inputs: Inputs,
    kinds: list[Callable[[int], Array]],
    points: tuple[int, int] = (6, 120),
    trials: int = 3 * TRIALS,
) -> Iterator[bool]:
    """Pairs of each kind, in turn of one size, of two, and weighted."""
    from ot.gromov import gromov_wasserstein

    for trial in range(trials):
        sizes = np.exp(inputs.rng.uniform(np.log(points[0]), np.log(points[1] + 1), 2)).astype(int)
        x, y = map(kinds[trial // 3 % len(kinds)], sizes if trial % 3 else sizes[[0, 0]])
        a, b = (
            inputs.weights(len(d)) if trial % 3 == 2 else np.full(len(d), 1 / len(d))
            for d in (x, y)
        )
        ours = Problem("gw", [x, y], {"metric": "precomputed"}, [a, b]).serw(repeats=1).objective
        yield ours <= 1.002 * gw_objective(x, y, gromov_wasserstein(x, y, a, b)) + 1e-12


def beside_pot_on_points(inputs: Inputs) -> Iterator[bool]:
    return beside_pot(
        inputs,
        [
            lambda n: distances(inputs.normal(n, 2)),
            lambda n: distances(inputs.cube(n, 30)),
            lambda n: distances(inputs.clusters(n, 5)),
            lambda n: distances(inputs.cauchy(n, 3)),
            lambda n: distances(inputs.lattice(n, 6)),
        ],
    )


def beside_pot_on_more_points(inputs: Inputs) -> Iterator[bool]:
    """Above 512 points the search is another, and round shapes try it hardest."""
    return beside_pot(
        inputs,
        [
            lambda n: distances(inputs.normal(n, 3)),
            lambda n: distances(inputs.cube(n, 2)),
            lambda n: distances(inputs.clusters(n, 5)),
            lambda n: distances(inputs.cauchy(n, 3)),
        ],
        (513, 600),
        96,
    )


def beside_pot_on_graphs(inputs: Inputs) -> Iterator[bool]:
    return beside_pot(
        inputs,
        [
            inputs.tree,
            lambda n: inputs.graph(n, 1),
            lambda n: inputs.graph(n, 3),
            lambda n: inputs.cube(n, n),
        ],
    )
