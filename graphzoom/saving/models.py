"""Fitted models as plain data."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.fusion import Fusion
from graphzoom.io import states
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import read_state, write_state
from graphzoom.parts import is_inductive
from graphzoom.registry import METHODS
from graphzoom.saving.parts import MissingPart, fitted_part, part_state, restored_part

if TYPE_CHECKING:
    from graphzoom.pipeline import GraphZoom

Model = TypeVar("Model", bound="GraphZoom")


def save_model(model: "GraphZoom", path: FilePath) -> None:
    params, hierarchy = model.get_params(deep=False), model.hierarchy_
    parts = {kind: part_state(kind, params.pop(kind)) for kind in METHODS}
    if not isinstance(params["random_state"], Integral):
        params["random_state"] = None
    if isinstance(fusion := params["fusion"], Fusion):
        coarsener = part_state("coarsener", fusion.coarsener)
        params["fusion"] = fusion.get_params(deep=False) | {"coarsener": coarsener}
    embedder, refiner = model.embedder_, model.refiner_
    # Only `transform` needs what a part has learned.
    inductive = is_inductive(embedder)
    state = {
        "vectors": model.embedding_.vectors,
        "graph": states.graph_state(model.graph_),
        "fused": None if hierarchy.finest is model.graph_ else states.edges_state(hierarchy.finest),
        "assignments": list(hierarchy.assignments),
        "seconds": hierarchy.seconds,
        "parameters": params,
        "parts": parts,
        "embedder": part_state("embedder", embedder, hasattr(embedder, "encode")),
        "refiner": None
        if refiner is None
        else part_state("refiner", refiner, inductive and hasattr(refiner, "reapply")),
        "timings": model.timings_,
        "choices": {
            str(key): value if isinstance(value, str | int | float | np.number) else str(value)
            for key, value in model.choices_.items()
        },
    }
    write_state(path, "model", states.VERSION, state)


def load_model(cls: type[Model], path: FilePath, given: dict[str, Any]) -> Model:
    """`given` has the parts that the caller passed again, and None for the others."""
    with read_state(path, "model", states.VERSION) as state:
        model, params = cls(), dict(state["parameters"])
        params |= {kind: restored_part(kind, state["parts"][kind], given[kind]) for kind in METHODS}
        if isinstance(settings := params["fusion"], dict):
            coarsener = restored_part("coarsener", settings["coarsener"])
            if isinstance(coarsener, MissingPart):
                coarsener.kind = "fusion"
            params["fusion"] = Fusion(**settings | {"coarsener": coarsener})
        params["fusion"] = params["fusion"] if given["fusion"] is None else given["fusion"]
        for key in params.keys() & model.get_params(deep=False).keys():
            setattr(model, key, params[key])

        graph, vectors = states.restored_vectors(state)
        finest = graph if state["fused"] is None else states.with_edges(graph, state["fused"])
        model._keep(graph, Hierarchy([finest], *states.restored_levels(graph.n_nodes, state)), vectors)
        model.embedder_ = fitted_part("embedder", state["embedder"], given["embedder"])
        model.refiner_ = state["refiner"] and fitted_part("refiner", state["refiner"], given["refiner"])
        model.timings_, model.choices_ = dict(state["timings"]), dict(state["choices"])
        return model
