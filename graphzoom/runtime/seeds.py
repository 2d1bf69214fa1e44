"""A random stream for each stage, so that a stage draws the same numbers alone as in the pipeline."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from graphzoom.errors import check_integer
from graphzoom.runtime.locks import ForkSafeLock

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Stage = Literal["fusion", "coarsening", "embedding", "refinement", "classification"]

# Models of other libraries draw from the global generators. Hold this from seeding one to restoring it.
global_generators = ForkSafeLock()


def generator(random_state: Seed, stage: Stage) -> np.random.Generator:
    """The generator of `stage`. None is a fresh seed; numpy's global state is never read or changed."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(
        [check_integer("random_state", random_state, 0), get_args(Stage).index(stage)]
    )
