"""Large planted graphs, generated in pieces straight into a stored graph."""

import math
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from graphzoom.disk import store_pieces
from graphzoom.io.atomic import atomic_path
from graphzoom.runtime.jit import below, draw, fraction, kernel, stream
from graphzoom.runtime.parallel import even_blocks

_WORDS = 21  # draws per node, of which about one repeats
_TOPICAL = 0.4  # the share of a node's words that come from its class's vocabulary


def planted(root, n, degree, classes=50, mix=0.4, columns=0, seed=0):
    """Return the folder, under `root`, of an unweighted graph with at least n · degree / 2 edges.

    It is generated unless it is there. As in `protocol.planted`, degrees follow a power law, ids are
    shuffled, and a share `mix` of the edges ignores the classes. `columns` adds sparse features.
    """
    folder = Path(root) / f"planted-n{n}-d{degree}-c{classes}-m{mix:g}-f{columns}-s{seed}"
    if folder.exists() and _labels_file(folder).exists():
        return folder
    if not 0 < degree <= n // classes // 2:
        raise ValueError("the degree must be positive, and at most half the size of a class")
    folder.parent.mkdir(parents=True, exist_ok=True)
    _labels_file(folder).unlink(missing_ok=True)
    ids, y = shuffled(n, classes, seed)
    wanted, size = math.ceil(n * degree / 2), n / classes
    # Two ends drawn from one class are the same node with this chance. Loops and repeats follow from it.
    same = (1 + math.log(size) / 4) / size
    surplus = same + (1 - mix) * wanted / classes * same**2 + 3 / math.sqrt(wanted)
    while True:
        count = math.ceil(wanted * (1 + surplus))
        features = feature_pieces(y, classes, columns, seed) if columns else None
        edges = edge_pieces(ids, count, classes, mix, seed)
        if store_pieces(folder, n, edges, features, binary=True, n_edges=count).n_edges >= wanted:
            break
        surplus *= 2
    with atomic_path(_labels_file(folder)) as draft:
        np.save(draft, y)
    return folder


def labels(folder):
    """The class of each node of a `planted` graph."""
    return np.load(_labels_file(Path(folder)))


def _labels_file(folder):
    return folder.with_name(f"{folder.name}.labels.npy")


def shuffled(n, classes, seed):
    """Return the id at each place, and the class of each id. Place p is in class p mod `classes`."""
    ids, y = np.random.default_rng(seed).permutation(n).astype(np.int32), np.empty(n, np.int32)
    y[ids] = np.arange(n) % classes
    return ids, y


def edge_pieces(ids, count, classes, mix, seed):
    for block in even_blocks(count, 1 << 20):
        places = _draw_edges(block.start, block.stop, len(ids), classes, mix, seed)
        yield ids.take(places[0]), ids.take(places[1])


@kernel
def _draw_edges(start, stop, n, classes, mix, seed):
    """An end's rank in its class is ⌊size · U²⌋, so expected degrees are Pareto with index 2."""
    places, state = np.empty((2, stop - start), np.int64), stream(seed, 2 * start)
    for edge in range(stop - start):
        state, first = draw(state)
        state, second = draw(state)
        state, coin = draw(state)
        own = below(first, classes)
        other = below(second, classes) if fraction(coin) < mix else own
        places[0, edge] = own + classes * int(math.ceil((n - own) / classes) * fraction(first) ** 2)
        places[1, edge] = other + classes * int(math.ceil((n - other) / classes) * fraction(second) ** 2)
    return places


def feature_pieces(y, classes, columns, seed):
    for block in even_blocks(len(y), 1 << 16):
        words = _draw_words(block.start, y[block], classes, columns, seed)
        words.sort(axis=1)
        new = np.diff(words, axis=1, prepend=-1) > 0
        indptr = np.r_[0, new.sum(axis=1).cumsum()]
        yield sp.csr_array((np.ones(indptr[-1], np.float32), words[new], indptr), shape=(len(words), columns))


@kernel
def _draw_words(start, y, classes, columns, seed):
    """Word ⌊columns^U⌋ − 1 follows Zipf's law. A topical one moves to its class's nearby column."""
    words, state = np.empty((len(y), _WORDS), np.int32), stream(seed, 2 * start + 1)
    for node in range(len(y)):
        for at in range(_WORDS):
            state, bits = draw(state)
            word = int(math.exp(fraction(bits) * math.log(columns + 1))) - 1
            if below(bits, 1000) < 1000 * _TOPICAL:
                word += y[node] - word % classes
            words[node, at] = min(word, columns - 1)
    return words
