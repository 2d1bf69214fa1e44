"""Hands each `--set KEY=VALUE` to the part that takes it."""

import ast
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from graphzoom.errors import InputError
from graphzoom.fusion import Fusion
from graphzoom.model.estimator import GraphZoom
from graphzoom.plugins import instantiate, registry

_WORDS = {"true": True, "false": False, "none": None}


def _parse(text: str) -> Any:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return _WORDS.get(text.lower(), text)


def _pairs(settings: Iterable[str]) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}")
        key, parsed = key.strip().replace("__", ".").replace("-", "_"), _parse(value.strip())
        if pairs.setdefault(key, parsed) != parsed:
            raise InputError(f"--set: {key} is given twice, as {pairs[key]!r} and as {parsed!r}")
    return pairs


def _keys(kind: str, name: str, tolerant: bool) -> Iterable[str]:
    """The settings of a part. Among several, one that does not load has none, and fails when it is run."""
    try:
        return Fusion().get_params() if kind == "fusion" else registry.settings_of(kind, name)
    except InputError:
        if tolerant:
            return ()
        raise


def _configured(pairs: dict[str, Any], parts: Sequence[tuple[str, str]]) -> list[Any]:
    """Build each (kind, name), or leave its name if no setting is for it.

    A key is `kind.key`, `name.key` or bare. A bare one goes to the first kind that has it.
    """
    if any(":" in name for _, name in parts):
        sys.path.append(str(Path.cwd()))  # last, so that a stray file cannot shadow an installed module
    known = [_keys(kind, name, tolerant=[part[0] for part in parts].count(kind) > 1) for kind, name in parts]
    options: list[dict[str, Any]] = [{} for _ in parts]
    for full, value in pairs.items():
        prefix, _, key = full.rpartition(".")
        addressed = [
            at for at, part in enumerate(parts) if prefix in ("", *(word.replace("-", "_") for word in part))
        ]
        targets = [at for at in addressed if key in known[at]] or [at for at in addressed if "*" in known[at]]
        if not targets:
            names = dict.fromkeys(
                f"{kind}.{key}" for (kind, _), keys in zip(parts, known, strict=True) for key in keys
            )
            raise InputError(f"--set: there is no setting {full!r}; there are {', '.join(names) or 'none'}")
        for at in targets:
            if parts[at][0] == parts[targets[0]][0]:
                options[at][key] = value
    return [
        name if not given else Fusion(**given) if kind == "fusion" else instantiate(kind, name, given)
        for (kind, name), given in zip(parts, options, strict=True)
    ]


def configured_part(kind: str, name: str, settings: Iterable[str]) -> Any:
    """Return one named part with its settings."""
    return _configured(_pairs(settings), [(kind, name)])[0]


def configured_model(
    embedders: Sequence[str], settings: Iterable[str], fusion: bool | None, **params: Any
) -> tuple[GraphZoom, list[Any]]:
    """Return the model of a command's options, and its embedders. The model has the first of them."""
    pairs = _pairs(settings)
    # The pipeline sets the width and seed of an adapted model itself, so these are the pipeline's.
    params |= {key: pairs.pop(key) for key in ("n_components", "random_state") if key in pairs}
    others = [(kind, params.pop(kind)) for kind in ("coarsener", "refiner")]
    others += [("fusion", "fusion")] * (fusion is not False)
    parts = _configured(pairs, [("embedder", name) for name in embedders] + others)
    params |= {kind: part for (kind, _), part in zip(others, parts[len(embedders) :], strict=True)}
    if not isinstance(params.get("fusion"), Fusion):
        params["fusion"] = "auto" if fusion is None else fusion
    return GraphZoom(embedder=parts[0], **params), parts[: len(embedders)]
