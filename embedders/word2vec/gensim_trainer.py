"""Skip-gram on gensim, which adds hierarchical softmax. On several threads it does not repeat its bits."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from embedders.word2vec.corpus import Corpus
from embedders.word2vec.skipgram import FINAL_RATE, Settings
from graphzoom import progress
from graphzoom.errors import InputError
from graphzoom.parallel import thread_count


def require_gensim() -> None:
    """Refuse early if the extra is missing."""
    if find_spec("gensim") is None:
        raise InputError(
            "trainer='gensim' needs gensim: run pip install gensim, "
            "or pip install '.[gensim]' in the GraphZoom checkout"
        )


def train(
    corpus: Corpus, width: int, settings: Settings, softmax: bool, rng: np.random.Generator
) -> np.ndarray:
    """Return (n, width) vectors. `softmax` trains a hierarchical softmax on top of the negatives."""
    from gensim.models import Word2Vec

    counts = corpus.counts()
    seen = np.flatnonzero(counts).tolist()
    model = Word2Vec(
        vector_size=width,
        window=settings.window,
        negative=settings.negatives,
        hs=int(softmax),
        alpha=settings.learning_rate,
        min_alpha=min(FINAL_RATE, settings.learning_rate),
        sample=settings.subsample,
        sg=1,
        min_count=1,
        workers=thread_count(),
        seed=int(rng.integers(2**31)),
    )
    model.build_vocab_from_freq(dict(zip(seen, counts[seen].tolist(), strict=True)))
    with progress.task("training skip-gram", settings.epochs * len(corpus)) as advance:

        class Sentences:
            def __iter__(self) -> Iterator[list[int]]:
                for walks in corpus.batches((1 << 16) // corpus.length + 1):
                    yield from walks.tolist()
                    advance(len(walks))

        model.train(Sentences(), total_examples=len(corpus), epochs=settings.epochs)
    vectors = np.zeros((corpus.n_nodes, width), np.float32)
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors
