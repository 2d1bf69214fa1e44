"""Hands each `--set KEY=VALUE` to the part that takes it."""

import ast
from collections.abc import Iterable
from typing import Any

from graphzoom import registry
from graphzoom.errors import InputError
from graphzoom.fusion import Fusion
from graphzoom.pipeline import GraphZoom

_WORDS = {"true": True, "false": False, "none": None}


def _parse(text: str) -> Any:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)


def _pairs(settings: Iterable[str]) -> dict[str, Any]:
    pairs = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}")
        pairs[key.strip().replace("__", ".").replace("-", "_")] = _parse(value.strip())
    return pairs


def _sort(pairs: dict[str, Any], known: dict[str, Iterable[str]]) -> dict[str, dict[str, Any]]:
    """Group settings by part. `known` lists each part's keys; a key needs its part's name only if shared."""
    names = [f"{part}.{key}" for part, keys in known.items() for key in keys]
    groups: dict[str, dict[str, Any]] = {part: {} for part in known}
    for key, value in pairs.items():
        matches = [name for name in names if key in (name, name.partition(".")[2])]
        if not matches:
            raise InputError(f"--set: there is no setting {key!r}; there are {', '.join(names) or 'none'}")
        if len(matches) > 1:
            raise InputError(f"--set: {key!r} is ambiguous; write {' or '.join(matches)}")
        part, _, name = matches[0].partition(".")
        groups[part][name] = value
    return groups


def configured_part(kind: str, name: str, settings: Iterable[str]) -> Any:
    """Return one named part with its settings."""
    options = _sort(_pairs(settings), {kind: registry.settings_of(kind, name)})
    return registry.resolve(kind, name, options[kind])


def configured_model(settings: Iterable[str], fusion: bool | None, **params: Any) -> GraphZoom:
    """Return the model of the command's options. A setting may also be one of `GraphZoom` itself."""
    pairs, model = _pairs(settings), GraphZoom(fusion="auto" if fusion is None else fusion, **params)
    model.set_params(**{key: pairs.pop(key) for key in model.get_params().keys() & pairs.keys()})
    known: dict[str, Iterable[str]] = {
        kind: registry.settings_of(kind, getattr(model, kind)) for kind in registry.METHODS
    }
    groups = _sort(pairs, known | ({"fusion": Fusion().get_params()} if model.fusion else {}))
    if options := groups.get("fusion"):
        model.set_params(fusion=Fusion(**options))
    return model.set_params(
        **{kind: registry.resolve(kind, getattr(model, kind), groups[kind]) for kind in registry.METHODS}
    )
