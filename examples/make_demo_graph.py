"""Write a made-up citation graph as edges.csv, features.csv, labels.csv and known.csv in a folder.

Papers mostly cite their own topic, and their features are noisy hints of it. Either source alone leaves
mistakes that the two together avoid. known.csv has the first hundred labels.
"""

import sys
from pathlib import Path

import numpy as np

PAPERS, CITATIONS, COLUMNS = 5000, 12_000, 24
TOPICS = np.array(["algebra", "botany", "chemistry", "dance", "economics"])

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
rng = np.random.default_rng(0)
names = np.array([f"paper-{number}" for number in range(PAPERS)])
topic = np.arange(PAPERS) % len(TOPICS)

citing, cited = rng.integers(PAPERS, size=(2, CITATIONS))
cited = np.where(rng.random(CITATIONS) < 0.7, cited - topic[cited] + topic[citing], cited)
pairs = np.unique(np.sort(np.c_[citing, cited][citing != cited], axis=1), axis=0)
features = rng.normal(size=(len(TOPICS), COLUMNS))[topic] + rng.normal(scale=2.5, size=(PAPERS, COLUMNS))

for name, header, rows in [
    ("edges", ["source", "target"], names[pairs]),
    ("features", ["node", *(f"x{column}" for column in range(COLUMNS))], np.c_[names, features.round(3)]),
    ("labels", ["node", "class"], np.c_[names, TOPICS[topic]]),
    ("known", ["node", "class"], np.c_[names, TOPICS[topic]][:100]),
]:
    np.savetxt(folder / f"{name}.csv", rows, "%s", ",", header=",".join(header), comments="")
