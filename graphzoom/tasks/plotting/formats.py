"""The files that pictures are written to, and the library that each needs."""

from collections.abc import Sequence

from graphzoom.errors import require_extra
from graphzoom.io.atomic import check_writable
from graphzoom.io.output import check_suffix
from graphzoom.runtime import FilePath

FIGURES = (".png", ".svg")
SUFFIXES = (*FIGURES, ".html")


def check_picture(path: FilePath, suffixes: Sequence[str] = SUFFIXES) -> str:
    """Return the suffix. Refuse an unknown one, a path that cannot be written, or a missing library."""
    suffix = check_suffix(path, suffixes)
    check_writable(path)
    require_extra("matplotlib" if suffix in FIGURES else "bokeh", f"a {suffix} picture", "plot")
    return suffix


def check_figure(path: FilePath) -> None:
    """`check_picture`, for a drawing that has no page form."""
    check_picture(path, FIGURES)
