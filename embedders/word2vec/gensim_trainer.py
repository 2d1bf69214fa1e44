"""Skip-gram on gensim, which adds hierarchical softmax. On several threads it does not repeat its bits."""

from collections.abc import Iterator

import numpy as np

from embedders.word2vec.corpus import Corpus
from embedders.word2vec.skipgram import FINAL_RATE, Settings
from graphzoom.runtime import progress, thread_count


def train(
    corpus: Corpus,
    vectors: np.ndarray,
    contexts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    softmax: bool,
) -> None:
    """Like `skipgram.train`. `softmax` trains a hierarchical softmax on top of the negatives."""
    from gensim.models import Word2Vec

    counts = corpus.counts()
    seen = np.flatnonzero(counts).tolist()
    model = Word2Vec(
        vector_size=vectors.shape[1],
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
    nodes = model.wv.index_to_key
    model.wv.vectors[:], model.syn1neg = vectors[nodes], contexts[nodes]
    with progress.task("training skip-gram", settings.epochs * len(corpus)) as advance:

        class Sentences:
            def __iter__(self) -> Iterator[list[int]]:
                for walks in corpus.batches((1 << 16) // corpus.length + 1):
                    yield from (walk[walk >= 0].tolist() for walk in walks)
                    advance(len(walks))

        model.train(Sentences(), total_examples=len(corpus), epochs=settings.epochs)
    vectors[nodes], contexts[nodes] = model.wv.vectors, model.syn1neg
