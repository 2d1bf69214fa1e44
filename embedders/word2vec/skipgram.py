"""Skip-gram with negative sampling, in parallel and with the same bits at any thread count.

Each round deals the nodes afresh into parts, and sorts a batch of (node, context) pairs into buckets by
the parts of their ends. A bucket draws its negatives from its context part. Buckets that share neither
part touch different rows, so they train side by side as plain SGD, with no locks and no stale copies.
The idea of disjoint blocks is from Zhu et al., "GraphVite", WWW 2019.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from embedders.alias import alias_tables
from embedders.word2vec import _skipgram
from embedders.word2vec.corpus import Corpus
from graphzoom.linalg import empty_block
from graphzoom.runtime import even_blocks, kernel_seed, progress, run

FINAL_RATE = 1e-4
_SMALLEST_PART = 48  # nodes; fewer would give too few distinct negatives
_BUCKET = 1 << 13  # pairs; enough work to be worth a hand-over between threads
_FEWEST_ROUNDS = 32  # so that even a small corpus sees many deals, and its rate falls smoothly


@dataclass(frozen=True)
class Settings:
    """What every trainer needs besides the corpus."""

    window: int
    negatives: int
    epochs: int
    learning_rate: float
    subsample: float


def train(
    corpus: Corpus, vectors: np.ndarray, contexts: np.ndarray, settings: Settings, rng: np.random.Generator
) -> None:
    """Train z and c, both (n, e), in place on −log σ(z_u·c_v) − Σ log σ(−z_u·c_x), for negatives x.

    Negatives are drawn ∝ count^0.75. From Mikolov et al., "Distributed Representations of Words and
    Phrases", NeurIPS 2013.
    """
    model = _Model(corpus.counts(), vectors, contexts, settings, rng)
    total, done = settings.epochs * len(corpus), 0
    pairs_per_round = max(model.parts**2 * _BUCKET, 16 * len(model.ranked))
    batch = pairs_per_round // (corpus.length * min(settings.window + 1, corpus.length))
    batch = max(1, min(batch, total // _FEWEST_ROUNDS))
    with progress.task("training skip-gram", total) as advance:
        for _ in range(settings.epochs):
            for walks in corpus.batches(batch):
                shares = (done + np.arange(model.parts) / model.parts * len(walks)) / total
                model.deal()
                model.learn(
                    walks, settings.learning_rate + shares * min(0, FINAL_RATE - settings.learning_rate)
                )
                done += len(walks)
                advance(len(walks))
    for table, trained in ((vectors, model.vectors), (contexts, model.contexts)):
        table[model.ranked] = trained[model.row_of[model.ranked], : table.shape[1]]


class _Model:
    """The two tables, with a row for each node that occurs, and their present division into parts."""

    def __init__(
        self,
        counts: np.ndarray,
        vectors: np.ndarray,
        contexts: np.ndarray,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.rng = settings, rng
        n = int(np.count_nonzero(counts))
        self.ranked = np.argsort(-counts, kind="stable")[:n].astype(np.int32)
        self.noise = (counts**0.75).astype(np.float32)
        rarity = settings.subsample * counts.sum() / np.maximum(counts, 1)
        self.keep = (np.sqrt(rarity) + rarity if settings.subsample else np.ones(len(counts))).astype(
            np.float32
        )
        # Also the most threads that can work. It must not depend on their number.
        self.parts = min(32 if n > 50_000 else 16, 1 << max(0, (n // _SMALLEST_PART).bit_length() - 1))
        self.row_of, self.part_of = np.zeros(len(counts), np.int32), np.zeros(len(counts), np.uint8)
        self.row_of[self.ranked] = np.arange(n)

        width = vectors.shape[1]
        padded = -(-width // _skipgram.PANEL) * _skipgram.PANEL  # the extra columns are zero and stay so
        self.vectors, self.contexts, self.spare = (empty_block(n, padded) for _ in range(3))
        for table, start in ((self.vectors, vectors), (self.contexts, contexts)):
            table[:, :width], table[:, width:] = start[self.ranked], 0

    def deal(self) -> None:
        """Deal the nodes like cards, most frequent first, so that every part has about the same work.

        The rows of a part are moved together. Interleaved, the processor's own prefetch would take cache
        lines from the other threads, and a second thread would gain nothing.
        """
        hands = np.full((-(-len(self.ranked) // self.parts), self.parts), -1, np.int32)
        hands.flat[: len(self.ranked)] = self.ranked
        hands = self.rng.permuted(hands, axis=1).T
        members, sizes = hands[hands >= 0], (hands >= 0).sum(axis=1)
        old_rows = self.row_of[members]
        self.vectors, self.spare = _take(self.vectors, old_rows, self.spare), self.vectors
        self.contexts, self.spare = _take(self.contexts, old_rows, self.spare), self.contexts
        rows = np.arange(len(members), dtype=np.int32)
        self.row_of[members], self.part_of[members] = rows, np.repeat(np.arange(self.parts), sizes)
        bounds = np.r_[0, np.cumsum(sizes)].astype(np.int32)  # as for walks, so one compiled kernel serves
        self.slots = np.split(alias_tables(bounds, rows, self.noise[members]), bounds[1:-1])

    def learn(self, walks: np.ndarray, rates: np.ndarray) -> None:
        """Train on one batch of walks, in as many turns as there are parts, each turn at its own rate."""
        parts, window, length = self.parts, self.settings.window, walks.shape[1]
        size = -(-len(walks) // parts)
        chunks, seed = even_blocks(len(walks), size), kernel_seed(self.rng)
        pairs = np.empty((len(chunks), size * length * min(2 * window, length), 2), np.int32)
        offsets = np.zeros((len(chunks), parts * parts + 1), np.int64)

        def sort(chunk: int) -> None:
            nodes = (self.keep, self.row_of, self.part_of, parts)
            _skipgram.sort_pairs(
                walks[chunks[chunk]], window, *nodes, seed + 1 + chunk, pairs[chunk], offsets[chunk]
            )

        def descend(shift: int, rate: float, part: int) -> None:
            bucket = (part + shift) % parts * parts + part
            noise = (self.slots[part], self.settings.negatives, seed)
            _skipgram.descend(pairs, offsets, bucket, *noise, rate, self.vectors, self.contexts)

        run(sort, range(len(chunks)))
        for shift, rate in zip(self.rng.permutation(parts).tolist(), rates.tolist(), strict=True):
            run(partial(descend, shift, rate), range(parts))


def _take(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write `table[rows]` to `out`. Under the default mode, NumPy would go through a buffer."""
    run(lambda part: table.take(rows[part], 0, out[part], "clip"), even_blocks(len(rows), 4096))
    return out
