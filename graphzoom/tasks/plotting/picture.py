"""`plot` and what it returns."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from graphzoom.errors import InputError, check_integer, require_extra, warn
from graphzoom.io.atomic import atomic_path
from graphzoom.io.convert import as_graph
from graphzoom.model.embedding import Embedding, as_embedding
from graphzoom.model.matches import directions
from graphzoom.runtime import FilePath, progress, threads
from graphzoom.tasks.plotting import colors
from graphzoom.tasks.plotting.formats import check_picture
from graphzoom.tasks.plotting.layout import lay_out
from graphzoom.tasks.plotting.marks import marks_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(colors.Scatter):
    """Nodes in the plane, and their colours. A notebook shows it."""

    def figure(self) -> "Figure":
        """Return a new matplotlib figure."""
        require_extra("matplotlib", "a figure", "plot")
        from graphzoom.tasks.plotting.figure import draw

        return draw(self)

    def save(self, path: FilePath) -> None:
        """Write .png, .svg or a self-contained .html page, as a whole file or none."""
        if check_picture(path) == ".html":
            from graphzoom.tasks.plotting.page import page

            with atomic_path(path) as draft:
                draft.write_text(page(self), "utf-8")
        else:
            from graphzoom.tasks.plotting.figure import save_figure

            save_figure(self.figure(), path)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.figure().savefig(image, format="png", dpi=100)
        return image.getvalue()

    def __repr__(self) -> str:
        return f"Picture({len(self.drawn):,} nodes)"


def plot(
    vectors: Any,
    path: FilePath | None = None,
    *,
    labels: Any = None,
    clusters: Any = None,
    color: Any = None,
    table: Any = None,
    hover: Sequence[str | int] | None = None,
    node_column: str | int | None = None,
    graph: Any = None,
    title: str = "",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Picture:
    """Lay the nodes out so that similar ones lie close. Vectors of width 2 are taken as the positions.

    Parameters
    ----------
    vectors : an `Embedding`, a DataFrame indexed by name, or a matrix whose rows are named 0 … n − 1
    path : a .png, .svg or .html file to write
    labels : colour by class, from whatever `evaluate` takes
    clusters : colour by the coarsest level of a `Hierarchy`, or by the large clusters of a graph
    color : colour by a column of `table`, or by numbers in row order or by name
    table : a file or data frame with a row per node. An .html page shows its cells under the pointer.
    hover : the columns of `table` to show. By default the first twelve.
    node_column : the column of `table` that names the nodes
    graph : a graph whose types of node get different shapes. By default that of `clusters`.
    """
    if sum(each is not None for each in (labels, clusters, color)) > 1:
        raise InputError("colour by only one of labels (--labels), clusters (--graph) and color (--color)")
    if table is None and (hover is not None or isinstance(color, str | int)):
        raise InputError("a column needs its table; give that as table (--table)")
    if path is not None:
        check_picture(path)
    seed = None if random_state is None else check_integer("random_state", random_state, 0)
    layout_rng, cluster_rng = np.random.default_rng(seed).spawn(2)
    embedding = as_embedding(vectors)
    with threads(n_jobs):
        scales = directions(embedding.nodes, embedding.vectors)
        if not scales.any():
            raise InputError("there is nothing to draw: no node has a vector other than zero")
        details = None
        if table is not None:
            from graphzoom.tasks.plotting.details import Details  # it loads pyarrow

            details = Details(table, embedding.nodes, node_column)
        tips = details.tips([hover] if isinstance(hover, str) else hover) if details else {}
        graph = clusters if graph is None else as_graph(graph)
        marks = marks_of(embedding.nodes, getattr(graph, "finest", graph))
        if details and isinstance(color, str | int):
            coloring = colors.by_values(embedding, *details.values(color))
        elif color is not None:
            coloring = colors.by_values(embedding, "value", _numbers(embedding, color))
        elif labels is not None:
            coloring = colors.by_labels(embedding, labels)
        elif clusters is not None:
            from graphzoom.tasks.plotting.clusters import clusters_of  # the coarseners load scikit-learn

            coloring = colors.by_clusters(clusters_of(embedding.nodes, clusters, cluster_rng))
        else:
            coloring = colors.plain(embedding)
        if embedding.vectors.shape[1] == 2:
            positions = embedding.vectors.copy()
        else:
            positions = lay_out(embedding.vectors, scales, layout_rng)
            if zeros := np.count_nonzero(scales == 0):
                name = str(embedding.nodes[scales.argmin()])
                warn(f"nodes with a zero vector are left out of the picture: {zeros:,}, such as {name!r}")
    picture = Picture(embedding.nodes, positions, coloring, str(title), marks, tips)
    if path is not None:
        with progress.task("drawing"):
            picture.save(path)
    return picture


def _numbers(embedding: Embedding, color: Any) -> np.ndarray:
    """(n,) a number or NaN for each node."""
    try:
        if not hasattr(color, "items"):
            return np.asarray(color, np.float64).reshape(len(embedding))
        names, values = zip(*color.items(), strict=True)
        numbers = np.full(len(embedding) + 1, np.nan)  # the spare place takes unknown names
        numbers[embedding.find(names)] = np.asarray(values, np.float64)
        return numbers[:-1]
    except (TypeError, ValueError) as error:
        raise InputError(f"color must give the {len(embedding):,} nodes a number each: {error}") from None
