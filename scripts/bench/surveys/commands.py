"""Each command as a whole process, with its kernels compiled. The peers are short scripts for that job."""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from measure import command

from surveys import Case

READ = """
import numpy as np, pandas as pd, scipy.sparse as sp
edges = pd.read_csv("edges.csv")
codes, names = pd.factorize(pd.concat([edges.source, edges.target]))
A = sp.csr_array((edges.weight.astype("f"), tuple(codes.reshape(2, -1))), shape=(len(names),) * 2)
A = A.maximum(A.T)
"""
VECTORS = """
import numpy as np, pandas as pd
vectors = pd.read_parquet("vectors.parquet").set_index("node")
"""
SCRIPTS = {
    "pandas, FastRP": READ
    + """
from fastrp import fit_csr
vectors = fit_csr(A.indptr, A.indices, A.data, len(names), 128, weights=[0.0, 1.0, 1.0, 1.0])
pd.DataFrame(vectors, names).rename(columns=str).to_parquet("peer.parquet")
""",
    "pandas, SciPy": READ
    + """
from scipy.sparse.csgraph import connected_components
print(A.nnz, connected_components(A)[0], np.median(np.diff(A.indptr)))
""",
    "pandas, SGC with a tuned scikit-learn": READ
    + """
from sklearn.linear_model import LogisticRegressionCV
X = pd.read_parquet("features.parquet").set_index("node").loc[names].to_numpy()
known = pd.read_csv("known.csv")
A = A + sp.eye_array(len(names), dtype="f")
for _ in range(2):
    X = A @ X / A.sum(axis=1)[:, None]
head = LogisticRegressionCV().fit(X[names.get_indexer(known.node)], known.label)
table = {"node": names, "label": head.predict(X), "probability": head.predict_proba(X).max(axis=1)}
pd.DataFrame(table).to_csv("peer.csv", index=False)
""",
    "pandas, LightGBM on neighbours' means": READ
    + """
from lightgbm import LGBMRegressor
hops = [pd.read_parquet("features.parquet").set_index("node").loc[names].to_numpy()]
known = pd.read_csv("targets.csv")
for _ in range(2):
    hops.append(A @ hops[-1] / A.sum(axis=1)[:, None])
X = np.hstack(hops)
head = LGBMRegressor().fit(X[names.get_indexer(known.node)], known.amount)
pd.DataFrame({"node": names, "prediction": head.predict(X)}).to_csv("peer.csv", index=False)
""",
    "pandas, ALS": READ
    + """
from implicit.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits
threadpool_limits(1, "blas")
model, A = AlternatingLeastSquares(128, regularization=30, alpha=20), sp.csr_matrix(A)
model.fit(A, show_progress=False)
matches, scores = model.recommend(np.arange(len(names)), A, N=10)
table = {"node": names.repeat(10), "match": names[matches.ravel()], "score": scores.ravel()}
pd.DataFrame(table).to_parquet("peer.parquet")
""",
    "pandas, scikit-learn": VECTORS
    + """
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
labels = pd.read_csv("labels.csv")
X, splits = vectors.loc[labels.node].to_numpy(), StratifiedShuffleSplit(5, train_size=0.1)
print(cross_validate(LogisticRegression(), X, labels.label, cv=splits, scoring=["accuracy", "f1_macro"]))
KMeans(labels.label.nunique()).fit(X)
""",
    "pandas": VECTORS
    + """
print((vectors @ vectors.iloc[0] / np.linalg.norm(vectors, axis=1)).nlargest(11))
""",
}
COMMANDS = {
    "embed": ("embed edges.csv -o out.parquet", "pandas, FastRP"),
    "embed, features": ("embed edges.csv --features features.parquet -o out.parquet", ""),
    "classify": (
        "classify edges.csv --features features.parquet --labels known.csv -o out.csv",
        "pandas, SGC with a tuned scikit-learn",
    ),
    "regress": (
        "regress edges.csv --features features.parquet --targets targets.csv -o out.csv",
        "pandas, LightGBM on neighbours' means",
    ),
    "recommend": ("recommend edges.csv -o out.parquet", "pandas, ALS"),
    "update": ("update model.npz tomorrow.csv -o out.parquet", ""),
    "predict": ("predict head.npz edges.csv --features features.parquet -o out.csv", ""),
    "explain": ("explain head.npz edges.csv --features features.parquet --node {node}", ""),
    "evaluate": ("evaluate vectors.parquet --labels labels.csv", "pandas, scikit-learn"),
    "evaluate-links": ("evaluate-links edges.csv", ""),
    "compare": ("compare edges.csv --labels labels.csv --embedders auto --levels 2", ""),
    "similar": ("similar vectors.parquet {node}", "pandas"),
    "plot": ("plot vectors.parquet --labels labels.csv -o out.png", ""),
    "extend": ("extend model.npz new.csv -o out.parquet", ""),
    "coarsen": ("coarsen edges.csv -o out.parquet", ""),
    "store": ("store edges.csv -o stored", ""),
    "info": ("info edges.csv", "pandas, SciPy"),
    "list": ("list", ""),
}
# What a command needs first, by the file that it reads.
MAKERS = {
    "vectors.parquet": "embed edges.csv -o vectors.parquet --save-model model.npz",
    "model.npz": "embed edges.csv -o vectors.parquet --save-model model.npz",
    "head.npz": COMMANDS["classify"][0] + " --head s2gc --save-model head.npz",
}


def write_inputs(sample, folder):
    names, known = sample.names, sample.known >= 0
    new = np.char.add("new", np.arange(sample.n // 10).astype(str))
    tables = {
        "edges": {"source": names[sample.sources], "target": names[sample.targets], "weight": sample.weights},
        "new": {"source": new, "target": names[: len(new)], "weight": 1.0},
        "labels": {"node": names, "label": sample.classes},
        "known": {"node": names[known], "label": sample.classes[known]},
        "targets": {"node": names[known], "amount": np.exp(sample.dense[known, 0])},
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    pd.DataFrame(tables["edges"]).sample(frac=0.99, random_state=0).to_csv(
        folder / "tomorrow.csv", index=False
    )
    features = pd.DataFrame(sample.dense, pd.Index(names, name="node")).add_prefix("x")
    features.reset_index().to_parquet(folder / "features.parquet")


def cases(sample, folder):
    write_inputs(sample, folder)

    def graphzoom(line):
        command(folder, sys.executable, "-m", "graphzoom", *line.format(node=sample.names[0]).split())

    make = cache(graphzoom)

    def prepare(line, peer):
        for file in MAKERS.keys() & set(line.split()):
            make(MAKERS[file])
        return partial(graphzoom, line), peer and partial(
            command, folder, sys.executable, "-c", SCRIPTS[peer]
        )

    for name, (line, peer) in COMMANDS.items():
        yield Case(f"graphzoom {name}", peer, partial(prepare, line, peer))
