"""The picture of a comparison of embedders."""

from collections.abc import Sequence
from typing import Any

from graphzoom.errors import InputError
from graphzoom.runtime import FilePath
from graphzoom.tasks.plotting.colors import shown
from graphzoom.tasks.plotting.formats import check_figure


def draw_trials(trials: Sequence[Any], metric: str, split: str, path: FilePath) -> None:
    """Draw each `Trial`'s score against its seconds: a line per embedder, with the levels at each point."""
    check_figure(path)
    from matplotlib import rc_context, ticker
    from matplotlib.figure import Figure

    from graphzoom.tasks.plotting.figure import AS_TEXT, add_legend, save_figure

    series: dict[str, list[tuple]] = {}
    for trial in trials:
        if trial.error is None:
            series.setdefault(trial.embedder, []).append(
                (trial.seconds, trial.score, trial.spread, trial.levels)
            )
    if not series:
        raise InputError("there is nothing to draw: every embedder failed")
    with rc_context(AS_TEXT):
        figure = Figure((7.5, 4.5), 150, layout="constrained")
        axes = figure.add_subplot(xscale="log", xlabel="seconds", ylabel=metric.replace("_f1", "-F1"))
        lines = []
        for points in series.values():
            seconds, scores, spreads, _ = zip(*points, strict=True)
            lines.append(axes.errorbar(seconds, scores, spreads, marker="o", elinewidth=0.6).lines[0])
            for x, y, _, levels in points:
                axes.annotate(
                    str(levels), (x, y), (5, 5), textcoords="offset points", color=lines[-1].get_color()
                )
        axes.xaxis.set(
            major_locator=ticker.LogLocator(subs=(1, 2, 5)),
            major_formatter=ticker.StrMethodFormatter("{x:g}"),
            minor_formatter=ticker.NullFormatter(),
        )
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        axes.set_title(f"Numbers are levels. Split: {split}", fontsize="medium")
        axes.margins(0.08)
        axes.grid(alpha=0.3)
        add_legend(figure, lines, list(map(shown, series)))
        save_figure(figure, path)
