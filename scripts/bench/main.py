"""Times serw beside its peers. Run it through scripts/benchmark.sh."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import quality
import tables
from cases import GROWTH, JOBS, Job
from inputs import Inputs
from measure import ROOT, Problem, Run, avx2_only

Row = dict[str, Any]

SCRIPTS = {
    "bridges": ("Mixture bridges", "bridges.py"),
    "reading": ("Reading a large table", "reading.py"),
    "python": ("Calls from Python", "python_calls.py"),
}
"""Jobs that print a table of their own: its title, and the script."""


def race(job: Job, inputs: Inputs) -> Iterator[Row]:
    for case in job.cases:
        try:
            sets = case.draw(inputs)
        except FileNotFoundError as error:
            print(f"{job.title}, {case.name}: skipped, {error}", file=sys.stderr)
            continue
        weights = [inputs.weights(len(points)) for points in sets] if case.weighted else None
        problem = Problem(job.method, sets, case.options, weights)
        ours, narrow = problem.serw(), problem.serw(avx2_only())
        fastest: tuple[str, Run] | None = None
        for name in job.peers:
            # A peer that is already slower than another is stopped.
            run = problem.peer(name, 3 + fastest[1].seconds if fastest else None)
            if run and (fastest is None or run.seconds < fastest[1].seconds):
                fastest = name, run
        assert fastest is not None
        row = {
            "job": job.key,
            "case": case.name,
            "peer": fastest[0],
            "avx2_seconds": narrow.seconds,
        }
        yield row | vars(ours) | {f"peer_{name}": value for name, value in vars(fastest[1]).items()}


def growth(inputs: Inputs) -> Iterator[Row]:
    for title, method, draw, count in GROWTH:
        for points in (count, 10 * count):
            try:
                run = Problem(method, draw(points)(inputs)).serw()
            except FileNotFoundError as error:
                print(f"{title}: skipped, {error}", file=sys.stderr)
                break
            yield {"job": "growth", "case": title, "points": points} | vars(run)


def optima(inputs: Inputs) -> Iterator[Row]:
    for title, check in [
        ("The global optimum, by enumeration, of 6 to 8 random points", quality.global_optima),
        ("The planted match's value on noisy, turned, shuffled copies", quality.planted_matches),
        ("At most 0.2% above POT, on 6 to 120 points", quality.beside_pot_on_points),
        ("The same on trees, graphs and asymmetric matrices", quality.beside_pot_on_graphs),
        ("The same on 513 to 600 points", quality.beside_pot_on_more_points),
    ]:
        met = list(check(inputs))
        yield {"job": "optima", "case": title, "found": sum(met), "trials": len(met)}


def scripted(key: str) -> Iterator[Row]:
    title, script = SCRIPTS[key]
    if key == "python":
        install = [sys.executable, "-m", "maturin", "develop", "--release"]
        environment = os.environ | {"VIRTUAL_ENV": sys.prefix}
        subprocess.run(install, cwd=ROOT, env=environment, stdout=sys.stderr, check=True)
    command = [sys.executable, str(Path(__file__).with_name(script))]
    yield {
        "job": key,
        "case": title,
        "table": subprocess.check_output(command, cwd=ROOT, text=True),
    }


def machine(seed: int) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    peers = ", ".join(
        f"{name} {version(name)}" for name in ("POT", "SciPy", "scikit-learn", "NumPy", "OTT-JAX")
    )
    processor = models[0] if models else platform.machine()
    flags = {flag for line in lines if line.startswith("flags") for flag in line.split()}
    processor += " (AVX-512)" if "avx512f" in flags else " (AVX2)" if "avx2" in flags else ""
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}; seed {seed}; {peers}"


def main() -> None:
    keys = [job.key for job in JOBS] + ["growth", "optima", *SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT / "datasets" / "downloads")
    parser.add_argument("--only", default=",".join(keys), help="any of %(default)s")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--out", type=Path, default=ROOT / "out" / "benchmark")
    parser.add_argument(
        "--publish",
        action="store_true",
        help="write to results/benchmark, keeping the other jobs' rows, and to docs/performance.md",
    )
    arguments = parser.parse_args()
    chosen = [key for key in arguments.only.split(",") if key]
    if unknown := set(chosen) - set(keys):
        parser.error(f"unknown jobs {sorted(unknown)}; choose from {', '.join(keys)}")
    out = ROOT / "results" / "benchmark" if arguments.publish else arguments.out
    out.mkdir(parents=True, exist_ok=True)
    csv = out / "benchmark.csv"
    rows: list[Row] = []
    if arguments.publish and csv.exists():
        earlier = pd.read_csv(csv)
        rows = earlier[~earlier.job.isin(chosen)].to_dict("records")

    for key in chosen:
        inputs = Inputs(arguments.data, arguments.seed * 100 + keys.index(key))
        jobs = {job.key: race(job, inputs) for job in JOBS}
        jobs |= {key: scripted(key) for key in SCRIPTS}
        for row in (jobs | {"growth": growth(inputs), "optima": optima(inputs)})[key]:
            print(tables.progress(row), file=sys.stderr, flush=True)
            rows.append(row | {"machine": machine(arguments.seed)})
            pd.DataFrame(rows).to_csv(csv, index=False)
    if not rows:
        parser.error(f"nothing ran: these jobs need the data in {arguments.data}")

    table = pd.DataFrame(rows)
    text = tables.markdown(table)
    tables.plot(table, out / "ratios.png")
    print(text)
    if arguments.publish:
        tables.replace_section(ROOT / "docs" / "performance.md", text)


if __name__ == "__main__":
    main()
