"""Fitted models as plain data. A part that cannot be rebuilt never keeps a file from opening."""

import copy
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.errors import InputError
from graphzoom.fusion import Fusion
from graphzoom.io.storage import states
from graphzoom.model.updating.drift import Drift
from graphzoom.model.updating.run import History
from graphzoom.plugins import METHODS, is_complete, is_inductive, part_state, registry, resolve, restored_part


class MissingPart:
    """Stands for a part that a file names but cannot bring back. Running it says what to do."""

    def __init__(self, kind: str, state: dict[str, Any], reason: str) -> None:
        self.kind, self.state, self.reason = kind, state | {"class": str(state["class"])}, reason

    def check(self, *arguments: Any) -> NoReturn:
        raise InputError(
            f"the saved model's {self.kind} {self.state['class']} {self.reason}; "
            f"pass it again, as in GraphZoom.load(path, {self.kind}=...). update and extend do without it"
        )

    embed = encode = assign = refine = check

    def __repr__(self) -> str:
        return f"MissingPart({self.state['class']})"


def model_state(model: Any) -> dict[str, Any]:
    """The state of a fitted `GraphZoom`."""
    params, hierarchy = model.get_params(deep=False), model.hierarchy_
    parts = {kind: _state(kind, params.pop(kind)) for kind in METHODS}
    if not isinstance(params["random_state"], Integral):
        params["random_state"] = None
    if isinstance(fusion := params["fusion"], Fusion):
        params["fusion"] = fusion.get_params(deep=False) | {
            "coarsener": _state("coarsener", fusion.coarsener)
        }
    embedder, refiner = model.embedder_, model.refiner_
    # Only `transform` needs what a part has learned.
    frozen = is_inductive(embedder) and hasattr(refiner, "reapply")
    return {
        "vectors": model.embedding_.vectors,
        "plain_placement": model._placer.plain,
        "history": model._history._asdict(),
        "drift": model.drift_ and vars(model.drift_),
        "graph": states.graph_state(model.graph_),
        "fused": None if hierarchy.finest is model.graph_ else states.edges_state(hierarchy.finest),
        "assignments": list(hierarchy.assignments),
        "seconds": hierarchy.seconds,
        "parameters": params,
        "parts": parts,
        "embedder": _state("embedder", embedder, hasattr(embedder, "encode")),
        "refiner": None if refiner is None else _state("refiner", refiner, frozen),
        "timings": model.timings_,
        "choices": {
            str(key): value if isinstance(value, str | int | float | np.number) else str(value)
            for key, value in model.choices_.items()
        },
    }


def restore_model(model: Any, state: Any, given: dict[str, Any]) -> None:
    """Give a new `GraphZoom` a state. `given` has the parts that the caller passed again, and else None."""
    params = dict(state["parameters"])
    params |= {kind: _setting(kind, state["parts"][kind], given[kind]) for kind in METHODS}
    if isinstance(settings := params["fusion"], dict):
        coarsener = _setting("coarsener", settings["coarsener"])
        if isinstance(coarsener, MissingPart):
            coarsener.kind = "fusion"
        params["fusion"] = Fusion(**settings | {"coarsener": coarsener})
    params["fusion"] = params["fusion"] if given["fusion"] is None else given["fusion"]
    for key in params.keys() & model.get_params(deep=False).keys():
        setattr(model, key, params[key])
    graph, fitted = states.restored_vectors(state)
    finest = graph if state["fused"] is None else states.with_edges(graph, state["fused"])
    hierarchy = Hierarchy([finest], *states.restored_levels(graph.n_nodes, state))
    drift = None if state["drift"] is None else Drift.from_state(state["drift"], graph.n_nodes)
    model._keep(graph, hierarchy, fitted, History.from_state(state["history"]), drift)
    model.embedder_ = _fitted("embedder", state["embedder"], given["embedder"])
    model.refiner_ = state["refiner"] and _fitted("refiner", state["refiner"], given["refiner"])
    model.timings_, model.choices_ = dict(state["timings"]), dict(state["choices"])


def _state(kind: str, part: Any, learns: bool = False) -> dict[str, Any]:
    if isinstance(part, MissingPart):
        return part.state
    settings = part.get_params(deep=False) if learns and hasattr(part, "get_params") else ()
    return part_state(
        kind, part, [key for key in getattr(part, "__dict__", ()) if key not in settings] if learns else None
    )


def _setting(kind: str, state: Any, given: Any = None) -> Any:
    """The part as a parameter of `GraphZoom`: `given`, a name, an instance or a `MissingPart`."""
    if given is not None:
        return given
    if state["name"] is None or not is_complete(state["settings"]):
        return MissingPart(kind, state, "is your own, and a file holds no code")
    if str(state["name"]).lower() not in registry.registered(kind):
        return MissingPart(kind, state, f"is not installed under the name {state['name']!r}")
    try:
        return restored_part(kind, state)
    except InputError as error:
        return MissingPart(kind, state, f"cannot be built ({error})")


def _fitted(kind: str, state: Any, given: Any) -> Any:
    """The part as it was after `fit`, as far as `transform` needs that."""
    if not is_complete(state.get("learned", {})):
        if given is None or isinstance(given, str | type):
            return MissingPart(kind, state, "learned more than arrays and numbers, which was not saved")
        return copy.deepcopy(given)
    part = (
        _setting(kind, state | {"learned": state.get("learned", {})})
        if given is None
        else restored_part(kind, state, base=given)
    )
    return part if isinstance(part, MissingPart) or hasattr(part, METHODS[kind]) else resolve(kind, part)
