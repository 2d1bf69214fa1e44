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
    kept_edges: float = 16  # a coarse node with k edges keeps a sample of √(ck), for at least this c
    kept_per_level: float = 1 << 22  # c is at least this over the nodes, since a small level costs little
    matching_loops: float = 0.5  # the self-loops with which the test vectors are averaged
    matching_offset: float = 1.05  # closeness falls with this less the cosine of two test vectors

    # The SVDs of the coarsest graph and of the hub part.
    degree_exponent: float = 0.18  # with ½, each leading vector would sit on one loosely attached group

    # The smooth part. Here and below, shares are of the width, and weights are for a smooth part of length 1.
    smoothing_loops: float = 0.1
    whiten: bool = True  # make the stronger half of the components about equal, and damp the rest
    most_relation_weight: float = 8.0  # the largest factor on the edges of a rare relation

    # The hub part.
    narrowest: int = 32  # below this width, there is no room for it, nor for a signature
    hub_rounds: int = 2  # of subspace iteration
    hub_weight: float = 1.25  # if it explains the whole graph
    explained_exponent: float = 0.25  # the weight falls with this power of the share that it explains
    shortest_hub_row: float = 0.05  # of the mean length; centring would make shorter rows equal
    direction: bool = True  # a directed graph has a hub part for targets, and one for sources
    source_weight: float = 0.6  # beside that of the targets, which a node chooses

    # Joining the two, and the last step.
    joint_whitening: float = 0.4  # its power
    anchor: bool = True  # rotate the axes onto random vectors of the names
    last_step_loops: float = 1.15  # times a node's degree

    # The signature.
    signature_share: float = 1 / 8
    signature_weight: float = 0.75  # for a node with one neighbour
    signature_exponent: float = 0.3  # the weight falls with this power of their number

    # The roles.
    role_share: float = 3 / 16  # at most
    role_weight: float = 0.06  # for each unit of standard deviation in a node's own columns
    role_nodes: float = 4000  # the weight is doubled on a graph of this size, and grows on smaller ones
    most_role_boost: float = 16.0
    one_way_weight: float = 0.1  # more for the roles, if no arc is mutual
    role_bend: float = 2.0  # the weight of a flow's distance from the usual one
    role_whitening: float = 0.7  # its power
    role_offset: float = 0.35  # how far all nodes are moved towards the hubs

    # The feature part.
    shared_axes: bool = True  # reduce to the axes on which neighbours vary together
    few_features: float = 32  # columns, at which rows keep half of their differences in length
    feature_whitening: float = 0.3  # the power of the whitening before the features are spread
    own_share: float = 0.18  # of a node's own features, among the spread ones
    denoise: bool = True
    feature_knee: int = 24  # components; denoising damps the later ones
    own_columns: float = 1 / 8  # the share for a node's own leading components, which are not spread
    own_weight: float = 0.3  # beside spread features of length 1
    coverage_exponent: float = 0.25  # the weight falls with this power of the share of nodes with features

    # Which source to trust. An agreement is a mean cosine, less that of chance.
    fewest_tested_edges: float = 1000  # with fewer, the tests would miss real patterns
    fewest_cycles: float = 0.25  # for each node; with fewer, the edges are not tested
    clear_agreement: float = 0.04  # more than rewired graphs reach
    # Feature weights, as multiples of the one at which neither source drowns the other. A source that is
    # not trusted is kept short, for the nodes that have no other.
    weight_if_both: float = 2.0
    weight_if_undecided: float = 0.9
    weight_if_features: float = 6.0
    weight_if_structure: float = 0.45
