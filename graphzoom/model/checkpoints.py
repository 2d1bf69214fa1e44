"""Keeps a fit's finished stages in the work folder, so that a run that was killed can resume from them."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from numbers import Integral
from pathlib import Path

import joblib
import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph, node_keys
from graphzoom.linalg import Matrix
from graphzoom.plugins import Adapter
from graphzoom.runtime import check_disk, current, is_uniform

_OURS = ("graphzoom", "embedders", "builtins")


class Checkpoints:
    """A stage is filed under a digest of the release, the graph, the seed, and all settings up to it.

    Nothing is kept without a work folder or a whole-number seed, nor for a plug-in's stage and those after
    it, since its code may have changed.

    Attributes
    ----------
    resumed : the stages that were found
    """

    def __init__(self, graph: Graph, random_state: object) -> None:
        space = current()
        self.root = space.folder if isinstance(random_state, Integral) else None
        self.digest = ""
        if self.root:
            parts = graph.weights, graph.arcs, graph.inner_weights, graph.sizes, graph.features
            arrays = [node_keys(graph), *map(_content, parts)]
            self.digest = joblib.hash((version("graphzoom"), random_state, str(space.device), arrays), "sha1")
        self.resumed: list[str] = []
        self._folders: list[Path] = []

    def hierarchy(self, graph: Graph, settings: tuple, build: Callable[[], Hierarchy]) -> Hierarchy:
        """The hierarchy of the fused `graph`."""
        folder = self._folder(settings)
        if (assignments := self._read(folder, "coarsening")) is not None:
            return Hierarchy([graph], assignments, [0.0] * (len(assignments) + 1))
        hierarchy = build()
        _write(folder, [*hierarchy.assignments])
        return hierarchy

    def vectors(self, settings: tuple, embed: Callable[[], np.ndarray]) -> np.ndarray:
        """The coarsest level's vectors."""
        folder = self._folder(settings)
        if found := self._read(folder, "embedding"):
            return found[0]
        _write(folder, [vectors := embed()])
        return vectors

    def clear(self) -> None:
        """Remove what was kept, once the fit is done."""
        for folder in self._folders:
            shutil.rmtree(folder.parent, ignore_errors=True)

    def _folder(self, settings: tuple) -> Path | None:
        if any(
            type(each).__module__.partition(".")[0] not in _OURS or isinstance(each, Adapter)
            for each in settings
        ):
            self.root = None
        if self.root is None:
            return None
        self.digest = joblib.hash((self.digest, settings), "sha1")
        self._folders.append(self.root / f"stage-{self.digest}" / "done")
        return self._folders[-1]

    def _read(self, folder: Path | None, stage: str) -> list[np.ndarray] | None:
        """The stage's arrays, or None if it is not there, or if a fit that just ended is removing it."""
        if folder is not None:
            with suppress(FileNotFoundError):
                count = int(np.load(folder / "0.npy")[0])
                arrays = [np.asarray(np.load(folder / f"{at + 1}.npy", "r+")) for at in range(count)]
                self.resumed.append(stage)
                return arrays
        return None


def _content(matrix: Matrix | None) -> object:
    """What to hash of a matrix: neither the flags that SciPy caches, nor every copy of a uniform weight."""
    if not isinstance(matrix, sp.csr_array):
        return matrix
    return matrix.shape, matrix.indptr, matrix.indices, matrix.data[: 1 if is_uniform(matrix.data) else None]


def _write(folder: Path | None, arrays: list[np.ndarray]) -> None:
    """The folder appears whole, even across a power cut, or not at all."""
    if folder is None:
        return
    check_disk(folder.parents[1], sum(array.nbytes for array in arrays), "keeping a finished stage")
    try:
        folder.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        for number, array in enumerate([np.array([len(arrays)]), *arrays]):
            with (draft / f"{number}.npy").open("wb") as file:
                np.save(file, array)
                file.flush()
                os.fsync(file.fileno())
        draft.rename(folder)
    except OSError as error:
        # Another fit with this stage has written it first, or has ended and removed it.
        if error.errno not in (errno.ENOENT, errno.EEXIST, errno.ENOTEMPTY):
            raise
