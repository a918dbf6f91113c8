"""Runs one peer in a process of its own: `peers.py NAME OPTIONS_JSON FILE...`.

Each peer does its imports and any compilation first, and returns the function that is timed. That
function starts from the points, as serw does, so building distance matrices counts on both sides.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from inputs import Array

Options = dict[str, Any]
Timed = Callable[[], float | Array]
NO_CAP = 10**9


def masses(sets: list[Array], options: Options) -> list[Array]:
    if "weights" in options:
        return [np.load(path) for path in options["weights"]]
    return [np.full(len(points), 1 / len(points)) for points in sets]


def pot_emd(sets: list[Array], options: Options) -> Timed:
    import ot

    a, b = masses(sets, options)
    return lambda: float(ot.emd2(a, b, ot.dist(*sets), numItermax=NO_CAP))


def scipy_assignment(sets: list[Array], options: Options) -> Timed | None:
    from scipy.optimize import linear_sum_assignment

    x, y = sets
    if "weights" in options or len(x) != len(y):
        return None

    def run() -> float:
        cost = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T
        return float(cost[linear_sum_assignment(cost)].mean())

    return run


def distances(sets: list[Array]) -> list[Array]:
    import ot

    return [ot.dist(points, metric="euclidean") for points in sets]


def pot_gw(sets: list[Array], options: Options) -> Timed:
    from ot.gromov import gromov_wasserstein2

    a, b = masses(sets, options)
    return lambda: float(gromov_wasserstein2(*distances(sets), a, b, numItermaxEmd=NO_CAP))


def pot_gw_matrix(sets: list[Array], options: Options) -> Timed:
    from ot.gromov import gromov_wasserstein2

    def run() -> float:
        matrices = sets if options.get("metric") == "precomputed" else distances(sets)
        return float(np.mean([gromov_wasserstein2(*pair) for pair in combinations(matrices, 2)]))

    return run


def gw_objective(dx: Array, dy: Array, plan: Array) -> float:
    a, b = plan.sum(axis=1), plan.sum(axis=0)
    return float(a @ dx**2 @ a + b @ dy**2 @ b - 2 * ((dx @ plan @ dy) * plan).sum())


def pot_entropic_gw(sets: list[Array], options: Options) -> Timed:
    from ot.gromov import entropic_gromov_wasserstein2

    a, b = masses(sets, options)
    return lambda: float(
        entropic_gromov_wasserstein2(
            *distances(sets), a, b, epsilon=options["epsilon"], tol=1e-7, max_iter=NO_CAP
        )
    )


def pot_sinkhorn(sets: list[Array], options: Options) -> Timed:
    import ot

    a, b = masses(sets, options)
    return lambda: float(ot.sinkhorn2(a, b, ot.dist(*sets), options["epsilon"], numItermax=NO_CAP))


def compiled(function: Callable[..., Any], *arguments: Any) -> Any:
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax.jit(function).lower(*arguments).compile()


def ott_sinkhorn(sets: list[Array], options: Options) -> Timed:
    from ott.geometry.pointcloud import PointCloud
    from ott.solvers import linear

    def solve(x: Array, y: Array, a: Array, b: Array) -> Any:
        geometry = PointCloud(x, y, epsilon=options["epsilon"])
        return linear.solve(geometry, a, b, lse_mode=False, threshold=1e-7).primal_cost

    arguments = (*sets, *masses(sets, options))
    run = compiled(solve, *arguments)
    return lambda: float(run(*arguments))


def ott_entropic_gw(sets: list[Array], options: Options) -> Timed:
    from ott.geometry.geometry import Geometry
    from ott.problems.quadratic.quadratic_problem import QuadraticProblem
    from ott.solvers.linear.sinkhorn import Sinkhorn
    from ott.solvers.quadratic.gromov_wasserstein import GromovWasserstein

    def solve(dx: Array, dy: Array) -> Any:
        # OTT linearises with half the gradient, so its ε is half of POT's.
        inner = Sinkhorn(threshold=1e-6)
        solver = GromovWasserstein(
            inner, epsilon=options["epsilon"] / 2, threshold=1e-8, max_iterations=1000
        )
        return solver(QuadraticProblem(Geometry(dx), Geometry(dy))).matrix

    solve_compiled = compiled(solve, *distances(sets))

    def run() -> float:
        dx, dy = distances(sets)
        return gw_objective(dx, dy, np.asarray(solve_compiled(dx, dy)))

    return run


def numpy_sgw(sets: list[Array], options: Options) -> Timed:
    def cost(u: Array, v: Array) -> Array:
        p, q = u - v, u + v
        pq = p * q
        pp, qq, ppqq = (np.einsum("ln,ln->l", z, z) / u.shape[1] for z in (p, q, pq))
        return np.asarray(2 * ppqq + 2 * pp * qq + 4 * pq.mean(axis=1) ** 2)

    def run() -> float:
        directions = np.random.default_rng(0).standard_normal((200, sets[0].shape[1]))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        u, v = (directions @ (points - points.mean(axis=0)).T for points in sets)
        u.sort(axis=1)
        v.sort(axis=1)
        return float(np.minimum(cost(u, v), cost(u, v[:, ::-1])).mean())

    return run


def sklearn_isomap(sets: list[Array], options: Options) -> Timed:
    from sklearn.manifold import Isomap

    model = Isomap(n_neighbors=10, n_components=options["dim"], n_jobs=-1)
    return lambda: np.asarray(model.fit_transform(sets[0]))


def sklearn_lle(sets: list[Array], options: Options) -> Timed:
    from sklearn.manifold import LocallyLinearEmbedding

    model = LocallyLinearEmbedding(n_neighbors=10, n_components=options["dim"], n_jobs=-1)
    return lambda: np.asarray(model.fit_transform(sets[0]))


def sklearn_smacof(sets: list[Array], options: Options) -> Timed:
    from sklearn.decomposition import PCA
    from sklearn.manifold import MDS

    dim = options["dim"]
    model = MDS(n_components=dim, n_init=1, init="random")
    return lambda: np.asarray(model.fit_transform(sets[0], init=PCA(dim).fit_transform(sets[0])))


def plain_serw(sets: list[Array], options: Options) -> Timed:
    from algorithm_one import prepare

    return prepare(sets, options["embed"], options["dim"])


def main() -> None:
    name, options, *files = sys.argv[1:]
    timed = globals()[name]([np.load(file) for file in files], json.loads(options))
    if timed is None:
        return
    print("ready", flush=True)
    best = total = 0.0
    # Short runs are repeated, as serw's are.
    for repeat in range(7):
        start = time.perf_counter()
        result = timed()
        seconds = time.perf_counter() - start
        best, total = min(best, seconds) if repeat else seconds, total + seconds
        if total > 1:
            break
    if not isinstance(result, float):
        np.save(json.loads(options)["out"], result)
    print(json.dumps({"seconds": best, "objective": result if isinstance(result, float) else None}))


if __name__ == "__main__":
    main()
