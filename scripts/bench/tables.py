"""The benchmark's rows as Markdown and as a plot."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from cases import JOBS

PEERS = {"pot": "POT", "scipy": "SciPy", "sklearn": "scikit-learn", "ott": "OTT-JAX"}
PEERS |= {"numpy": "NumPy", "plain": "POT + JAX"}
BEGIN, END = "<!-- measured -->", "<!-- end measured -->"


def seconds(value: float) -> str:
    return f"{value:.3g}"


def ratio(value: float) -> str:
    return f"{value:.0f}×" if value >= 20 else f"{value:.1f}×"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.0f}"


def progress(row: dict[str, Any]) -> str:
    if "table" in row:
        return str(row["table"])
    measured = seconds(row["seconds"]) + " s" if "seconds" in row else str(row["found"])
    against = f", {ratio(row['peer_seconds'] / row['seconds'])}" if "peer" in row else ""
    return f"{row['job']}, {row['case']}: {measured}{against}"


def grid(title: str, header: list[str], rows: list[list[str]]) -> list[str]:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]]
    return [f"### {title}", "", *lines, ""] if rows else []


def difference(row: Any) -> str:
    change = row.objective / row.peer_objective - 1
    return f"{change:+.2%}" if abs(change) >= 5e-5 else f"{abs(change):.0e}"


def markdown(table: pd.DataFrame) -> str:
    summary, cases = [], []
    for job in JOBS:
        rows = table[table.job == job.key]
        if rows.empty:
            continue
        ratios = rows.peer_seconds / rows.seconds
        means = [
            ratio(float(np.exp(np.log(rows.peer_seconds / ours).mean())))
            for ours in (rows.seconds, rows.process_seconds, rows.avx2_seconds)
        ]
        summary.append([job.title, f"{job.target}×", means[0], ratio(ratios.min()), *means[1:]])
        cases += [
            [
                f"{job.title}: {row.case}",
                seconds(row.seconds),
                f"{seconds(row.peer_seconds)} ({PEERS[row.peer.split('_')[0]]})",
                ratio(row.peer_seconds / row.seconds),
                f"{megabytes(row.peak_bytes)} / {megabytes(row.peer_peak_bytes)}",
                difference(row),
            ]
            for row in rows.itertuples()
        ]
    growth = [
        [row.case, f"{row.points:,.0f}", seconds(row.seconds), megabytes(row.peak_bytes)]
        for row in table[table.job == "growth"].itertuples()
    ]
    optima = [
        [row.case, f"{row.found:.0f} of {row.trials:.0f}"]
        for row in table[table.job == "optima"].itertuples()
    ]
    usual = table.machine.mode()[0]
    lines = [f"Measured on {usual}.", ""]
    for machine, rows in table[table.machine != usual].groupby("machine"):
        lines += [f"The jobs `{','.join(rows.job.unique())}` were measured on {machine}.", ""]
    header = ["Job", "Target", "Geometric mean", "Worst case", "Whole command", "AVX2 only"]
    lines += grid("Times faster than the fastest peer", header, summary)
    header = [
        "Case",
        "serw, s",
        "Peer, s",
        "Ratio",
        "Peak MB, serw / peer",
        "Objective against peer",
    ]
    lines += grid("Every case", header, cases)
    lines += grid("From n to 10 n", ["Job", "Points a side", "Seconds", "Peak MB"], growth)
    lines += grid("GW's optima", ["Reached", "Trials"], optima)
    if "table" in table:
        for row in table.dropna(subset="table").itertuples():
            lines += [f"### {row.case}", "", row.table]
    return "\n".join(lines)


def plot(table: pd.DataFrame, path: Path) -> None:
    jobs = [job for job in JOBS if (table.job == job.key).any()]
    if not jobs:
        return
    figure, axes = plt.subplots(figsize=(7, 1.2 + 0.32 * len(jobs)), layout="constrained")
    for place, job in enumerate(jobs):
        rows = table[table.job == job.key]
        ratios = rows.peer_seconds / rows.seconds
        (dots,) = axes.plot(ratios, [place] * len(rows), "o", color="#0072B2", alpha=0.7)
        (mark,) = axes.plot(job.target, place, "|", color="#D55E00", markersize=16, mew=2)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlim(left=min(1, axes.get_xlim()[0]))
    axes.set_xlabel("Times faster than the fastest peer")
    axes.set_yticks(range(len(jobs)), [job.title for job in jobs])
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    figure.legend([dots, mark], ["one input", "target"], loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=160)


def replace_section(page: Path, text: str) -> None:
    before, rest = page.read_text().split(BEGIN)
    page.write_text(f"{before}{BEGIN}\n\n{text}\n{END}{rest.split(END)[1]}")
