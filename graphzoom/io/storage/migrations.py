"""Brings the state of an older file to today's form, one format version at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphzoom.errors import check_integer


def current_version(kind: str) -> int:
    """The format version that files of this kind are written in."""
    return len(_STEPS[kind]) + 1


def migrated(kind: str, version: int, state: Any) -> Any:
    """Return a state of any earlier `version` as today's release would have written it."""
    for step in _STEPS[kind][check_integer("its format version", version, 1) - 1 :]:
        state = step(state)
    return state


def _graph_2(state: Any) -> Any:
    """Version 1 held neither direction, nor times, nor the options that the graph was read with."""
    return state | {"arcs": None, "times": None, "recurring": False, "reading": None}


def _hierarchy_2(state: Any) -> Any:
    return state | {"graph": _graph_2(state["graph"])}


def _model_2(state: Any) -> Any:
    """Version 1 scaled neural inputs otherwise, placed new nodes more plainly, and had no updates."""
    learned = state["embedder"].get("learned") or {}
    if state["embedder"]["name"] in ("dgi", "graphsage") and "scaling_" in learned:
        norm, mean, scale = map(learned.pop("scaling_").get, ("norm", "mean", "scale"))
        every = np.arange(len(mean))
        counts, numbers = (every, every[:0]) if norm else (every[:0], every)
        fields = {"counts": counts, "idf": None, "root": False, "norm": 2, "numbers": numbers, "clip": np.inf}
        learned["scaler_"] = {
            "__record__": "FeatureScaler",
            "fields": fields | {"mean": mean[numbers], "scale": scale[numbers]},
        }
        learned["shift_"] = mean.astype(np.float32) if norm and mean.any() else None
        learned["n_features_in_"] = len(mean)
    history = {"since_fit": 0.0, "since_refresh": 0.0, "aligned": False}
    return _hierarchy_2(state) | {"plain_placement": True, "history": history, "drift": None}


def _head_2(state: Any) -> Any:
    """Version 1 tagged values by tuples, and had other names for some of them."""
    match state:
        case list(items):
            return list(map(_head_2, items))
        case dict(items):
            return {name: _head_2(item) for name, item in items.items()}
        case ("head", str(name), dict(settings), dict(fitted)):
            learned = _head_2(fitted)
            if "multilabel_" in learned:
                learned["objective_"] = "several classes" if learned.pop("multilabel_") else "one class"
            if "sharpness_" in learned:
                learned["temperature_"] = 1 / learned.pop("sharpness_")
            if (
                isinstance(scaler := learned.get("scaling_"), dict)
                and scaler.get("__record__") == "FeatureScaler"
            ):
                learned["scaler_"] = learned.pop("scaling_")
            if name == "correct_and_smooth" and learned:  # a scikit-learn base had to be taken out first
                learned.setdefault("base_", {"__given__": True})
            return {
                "__head__": {"name": name, "class": name, "settings": _head_2(settings), "learned": learned}
            }
        case ("record", "Scaling", dict(fields)):
            return {"__record__": "FeatureScaler", "fields": fields | {"root": fields["idf"] is not None}}
        case ("record", str(name), dict(fields)):
            return {"__record__": "NodeValues" if name == "Seen" else name, "fields": _head_2(fields)}
        case ("encoding", encoding):
            return {"__encoding__": encoding}
        case ("given",):
            return {"__given__": True}
        case tuple():
            raise ValueError("it has a part of an unknown kind")
    return state


_STEPS: dict[str, list[Callable[[Any], Any]]] = {
    "model": [_model_2],
    "hierarchy": [_hierarchy_2],
    "head": [_head_2],
    "stored graph": [_graph_2],
}
