"""The benchmark's inputs, drawn afresh from its seed."""

import gzip
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def unit_rows(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), dtype=np.float64)


class Inputs:
    """Synthetic points, and samples of the real data in `folder`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.rng = np.random.default_rng(seed)

    def normal(self, rows: int, columns: int) -> Array:
        return self.rng.standard_normal((rows, columns))

    def cube(self, rows: int, columns: int) -> Array:
        return 3 * self.rng.random((rows, columns))

    def cauchy(self, rows: int, columns: int) -> Array:
        return self.rng.standard_cauchy((rows, columns))

    def tree(self, nodes: int) -> Array:
        """The lengths of the paths in a tree whose nodes each hang from an earlier one."""
        paths = np.zeros((nodes, nodes))
        for node in range(1, nodes):
            paths[node, :node] = paths[:node, node] = paths[self.rng.integers(node), :node] + 1
        return paths

    def graph(self, nodes: int, blocks: int) -> Array:
        """An adjacency matrix, with edges likelier within each of `blocks` than between them."""
        block = self.rng.integers(blocks, size=nodes)
        chances = np.where(block[:, None] == block, 0.15 * blocks, 0.05)
        edges = np.triu(self.rng.random((nodes, nodes)) < chances, 1).astype(np.float64)
        return edges + edges.T

    def lattice(self, rows: int, side: int) -> Array:
        """Whole-number points in the plane: many duplicates, and ties everywhere."""
        return self.rng.integers(side, size=(rows, 2)).astype(np.float64)

    def clusters(self, rows: int, columns: int) -> Array:
        centres = 4 * self.normal(10, columns)
        return centres[self.rng.integers(10, size=rows)] + self.normal(rows, columns)

    def weights(self, rows: int) -> Array:
        weights = self.rng.random(rows)
        return weights / float(weights.sum())

    def sample(self, rows: Array, count: int) -> Array:
        return rows[self.rng.permutation(len(rows))[:count]]

    def _images(self, name: str) -> Array:
        with gzip.open(self.folder / name / "t10k-images-idx3-ubyte.gz") as file:
            pixels = np.frombuffer(file.read(), np.uint8, offset=16)
        return unit_rows(pixels.reshape(-1, 784).astype(np.float64))

    @cached_property
    def mnist(self) -> Array:
        return self._images("mnist")

    @cached_property
    def fashion(self) -> Array:
        return self._images("fashion-mnist")

    @cached_property
    def usps(self) -> Array:
        return unit_rows(np.loadtxt(self.folder / "usps" / "zip.test.gz")[:, 1:] + 1)

    def cells(self, assay: str) -> Array:
        rows = unit_rows(np.load(self.folder / "snare-seq" / f"SNAREseq_{assay}_feat.npy"))
        return self.sample(rows, len(rows))

    def _frame(self, frame: int) -> Array:
        folder = self.folder / "horse-gallop"
        if (folder / "vertices.npy").exists():
            return np.asarray(np.load(folder / "vertices.npy")[frame], dtype=np.float64)
        lines = (folder / f"{frame + 1:04}.obj").read_text().splitlines()
        return np.loadtxt([line[2:] for line in lines if line.startswith("v ")])

    def horse(self, frame: int, count: int = 8431) -> Array:
        """Shuffled vertices of one frame, with points on its faces beyond the 8,431."""
        vertices = self._frame(frame)
        if count > len(vertices):
            lines = (self.folder / "horse-gallop" / "0001.obj").read_text().splitlines()
            faces = np.array(
                [
                    [int(corner.split("/")[0]) - 1 for corner in line.split()[1:]]
                    for line in lines
                    if line.startswith("f ")
                ]
            )
            corners = vertices[faces[self.rng.integers(len(faces), size=count - len(vertices))]]
            shares = self.rng.dirichlet(np.ones(3), size=len(corners))
            vertices = np.vstack([vertices, np.einsum("nc,ncd->nd", shares, corners)])
        return self.sample(vertices, count)
