"""The constants of the default method."""

from typing import NamedTuple

from graphzoom.plugins import record


@record
class Settings(NamedTuple):
    """One set of values serves every graph. They were chosen on validation nodes.

    The `auto` coarsener, embedder and refiner each take other values as `settings`, for experiments. The
    fields are no part of the public interface, and may change with the method.
    """

    # Coarsening. A third level loses detail that refinement cannot restore, and so does coarsening a graph
    # that is barely larger than the vectors are wide.
    levels: int = 2
    smallest_graph: int = 512  # nodes
    matching_loops: float = 0.5  # the self-loops with which the test vectors are averaged
    matching_offset: float = 1.05  # closeness falls with this less the cosine of two test vectors

    # The SVDs of the coarsest graph and of the hub part.
    degree_exponent: float = 0.15  # with ½, each leading vector would sit on one loosely attached group

    # Smoothing on the way back.
    coarse_loops: float = 1.0
    finest_loops: float = 0.1
    whiten: bool = True  # make the stronger half of the components about equal, and damp the rest

    # The hub part, the degree and the last step. Weights are for a smooth part of length 1.
    narrowest: int = 32  # below this width, the smooth part needs all the columns
    hub_share: float = 3 / 8  # of the columns, the degree's included
    hub_weight: float = 0.7
    hub_rounds: int = 2  # of subspace iteration
    shortest_hub_row: float = 0.1  # of the mean length; centring would make shorter rows equal
    degree_weight: float = 0.06
    last_step_loops: float = 2.0  # beside a node's own degree, so that just over half of its vector stays

    # The feature part.
    shared_axes: bool = True  # reduce to the axes on which neighbours vary together
    few_features: float = 32  # so few columns have no tail of noise, and their sizes mean something
    feature_whitening: float = 0.3  # the power of the whitening before the features are spread
    own_share: float = 0.18  # of a node's own features, beside the spread ones
    feature_knee: int = 23  # components; the later ones are damped
    least_feature_weight: float = 0.2
    weight_per_direction: float = 0.15  # more for each direction that the features fill
    most_feature_weight: float = 1.8

    # Which source to trust. An agreement is a mean cosine, less that of chance.
    fewest_tested_edges: float = 1000  # with fewer, the tests would miss real patterns
    clear_agreement: float = 0.04  # more than rewired graphs reach
    strong_agreement: float = 0.4  # that of many clear communities
    # Feature weights. A source that is not trusted is kept short, for the nodes that have no other.
    weight_if_features: float = 8.0
    weight_if_undecided: float = 2.5
    weight_if_structure: float = 1 / 8
