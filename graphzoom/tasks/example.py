"""Made-up papers and citations, for trying GraphZoom without data of one's own."""

from pathlib import Path

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.output import write_table
from graphzoom.runtime import FilePath

_WORDS = {
    "algebra": ("proof", "matrix"),
    "botany": ("pollen", "leaf"),
    "chemistry": ("acid", "crystal"),
    "dance": ("rhythm", "stage"),
    "economics": ("price", "market"),
}
_TODAY, _TOMORROW = 5000, 5050  # papers
_LABS = 200  # a multiple of the number of topics, so that a lab has one topic
_CITATIONS = 3  # of each paper


def write_example(folder: FilePath) -> list[str]:
    """Write the example's CSV files to a folder that has none of them, and return their names."""
    tables = example_tables()
    if taken := [name for name in tables if Path(folder, name).exists()]:
        raise InputError(f"{Path(folder, taken[0])} is there already; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        write_table(Path(folder, name), columns)
    return list(tables)


def example_tables() -> dict[str, dict[str, np.ndarray]]:
    """The columns of each file.

    Papers mostly cite their own lab or topic, and their words are noisy hints of the topic. Either source
    alone leaves mistakes that the two together avoid. Downloads follow a paper's lab, length and citations.
    """
    rng, papers, n_topics = np.random.default_rng(0), np.arange(_TOMORROW), len(_WORDS)
    names, topics = np.char.add("paper-", papers.astype(str)), papers % n_topics
    citing = np.repeat(papers, _CITATIONS)
    circle = rng.choice([_LABS, n_topics, 1], len(citing), p=[0.5, 0.2, 0.3])
    cited = (_TODAY * rng.random(len(citing)) ** 2).astype(int) // circle * circle + citing % circle
    pairs = np.unique(np.sort(np.c_[citing, cited][citing != cited], axis=1), axis=0)

    features = {"node": names, "pages": rng.integers(4, 30, _TOMORROW)}
    for topic, words in enumerate(_WORDS.values()):
        features |= {word: rng.poisson(np.where(topics == topic, 3.5, 2)) for word in words}
    classes = {"node": names, "class": np.array(list(_WORDS))[topics]}
    fame = 60 * rng.normal(size=_LABS)[papers % _LABS] + 80 * np.log1p(np.bincount(pairs.ravel()))
    downloads = np.rint(100 + fame + 10 * features["pages"] + 30 * rng.normal(size=_TOMORROW)).astype(int)

    def edges(n_papers: int) -> dict[str, np.ndarray]:
        return dict(zip(("source", "target"), names[pairs[pairs[:, 1] < n_papers]].T, strict=True))

    def rows(columns: dict[str, np.ndarray], which: slice) -> dict[str, np.ndarray]:
        return {heading: column[which] for heading, column in columns.items()}

    return {
        "edges.csv": edges(_TODAY),
        "features.csv": rows(features, slice(_TODAY)),
        "labels.csv": rows(classes, slice(_TODAY)),
        "known.csv": rows(classes, slice(0, 4900, 49)),
        "downloads.csv": rows({"node": names, "downloads": downloads}, slice(0, _TODAY, 3)),
        "edges-tomorrow.csv": edges(_TOMORROW),
        "features-tomorrow.csv": features,
    }
