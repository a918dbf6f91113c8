"""Running serw or a peer in a process of its own, for its time, peak memory and objective."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from inputs import Array

ROOT = Path(__file__).resolve().parents[2]
SERW = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "serw"
EMBEDDINGS = ("isomap", "lle", "smacof")

# A child's peak memory starts from its parent's, so a fresh interpreter stands between them.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024))
sys.exit(code)
"""


@dataclass
class Run:
    seconds: float
    """The solve alone, after the files are read."""
    process_seconds: float
    peak_bytes: int
    objective: float


def launch(
    command: list[str], env: dict[str, str], patience: float | None = None
) -> tuple[list[str], float, int] | None:
    """The output lines, seconds and peak bytes, or None if `patience` ran out after line one."""
    with subprocess.Popen(
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        stdout=subprocess.PIPE,
        stderr=(errors := tempfile.TemporaryFile("w+")),
        text=True,
        env=os.environ | env,
        process_group=0,
    ) as process:
        assert process.stdout is not None
        timer = threading.Timer(patience or 0, os.killpg, (process.pid, 9))
        try:
            lines = [process.stdout.readline()]
            started = time.perf_counter()
            if patience is not None:
                timer.start()
            lines += process.stdout.readlines()
        except KeyboardInterrupt:
            os.killpg(process.pid, 9)
            raise
        finally:
            timer.cancel()
    if process.returncode != 0:
        if patience is not None and time.perf_counter() - started >= patience:
            return None
        errors.seek(0)
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
    seconds, peak = lines.pop().split()
    return lines, float(seconds), int(peak)


@cache
def avx2_only() -> dict[str, str]:
    """The environment that caps serw's kernels at AVX2 and, where Linux can, its libraries' too."""
    info, environment = Path("/proc/cpuinfo"), {"SERW_SIMD": "avx2"}
    if info.exists() and "cpuid_fault" in info.read_text():
        source, library = Path(__file__).with_name("hide_avx512.c"), SERW.with_name("avx2.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-O", "-o", library, source], check=True)
        environment["LD_PRELOAD"] = str(library)
    return environment


def stress(points: Array, coordinates: Array) -> float:
    """The relative squared error of an embedding's distances at their best scale."""
    from sklearn.metrics import pairwise_distances

    given, found = (pairwise_distances(rows).ravel() for rows in (points, coordinates))
    return float(1 - (given @ found) ** 2 / ((given @ given) * (found @ found)))


class Problem:
    """One input, written to files that serw and the peers all read."""

    def __init__(
        self,
        method: str,
        sets: list[Array],
        options: dict[str, Any] | None = None,
        weights: list[Array] | None = None,
    ) -> None:
        self.method, self.sets, self.options = method, sets, options or {}
        self.folder = tempfile.TemporaryDirectory()
        self.files = [self._save(f"set{k:02}", points) for k, points in enumerate(sets)]
        self.weights = [self._save(f"weights{k}", w) for k, w in enumerate(weights or [])]
        self.out = f"{self.folder.name}/out.npy"

    def _save(self, name: str, values: Array) -> str:
        np.save(path := f"{self.folder.name}/{name}.npy", values)
        return path

    def serw(self, env: dict[str, str] | None = None, repeats: int = 7) -> Run:
        """The best of a few runs, while they are short."""
        runs = [self._serw_once(env or {})]
        while len(runs) < repeats and sum(run.seconds for run in runs) < 1:
            runs.append(self._serw_once(env or {}))
        return min(runs, key=lambda run: run.seconds)

    def _serw_once(self, env: dict[str, str]) -> Run:
        flags = [f"--{name}={value}" for name, value in self.options.items()]
        flags += [
            f"--{side}-weights={path}" for side, path in zip("xy", self.weights, strict=False)
        ]
        with tempfile.TemporaryDirectory() as fresh:
            if self.method == "matrix":
                command = ["matrix", "--threads=1", f"--out={fresh}/matrix.csv", "--json"]
            elif self.method in EMBEDDINGS:
                command = ["embed", f"--method={self.method}", f"--out={self.out}", "--json"]
            else:
                command = ["distance", f"--method={self.method}", "--json"]
            launched = launch([str(SERW), *command, *self.files, *flags], env)
            assert launched is not None
            lines, seconds, peak = launched
            if self.method == "matrix":
                count = len(self.sets)
                table = np.genfromtxt(f"{fresh}/matrix.csv", delimiter=",")[1:, 1:]
                mean = 2 * (table**2).sum() / (count * (count - 1))
                return Run(json.loads(lines[-1])["seconds"], seconds, peak, mean)
        return self._run(json.loads(lines[-1]), seconds, peak)

    def peer(self, name: str, patience: float | None) -> Run | None:
        """None if the peer cannot do this problem, or not within `patience` seconds."""
        options = (
            self.options | {"out": self.out} | ({"weights": self.weights} if self.weights else {})
        )
        script = str(Path(__file__).with_name("peers.py"))
        env = (
            {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if self.method == "matrix" else {}
        )
        launched = launch(
            [sys.executable, script, name, json.dumps(options), *self.files], env, patience
        )
        if launched is None or not launched[0]:
            return None
        lines, seconds, peak = launched
        return self._run(json.loads(lines[-1]), seconds, peak)

    def _run(self, printed: dict[str, Any], seconds: float, peak: int) -> Run:
        is_embedding = self.method in EMBEDDINGS
        objective = (
            stress(self.sets[0], np.load(self.out)) if is_embedding else printed["objective"]
        )
        return Run(printed["seconds"], seconds, peak, objective)
