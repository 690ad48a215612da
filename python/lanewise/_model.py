"""A model's kernels, from its config."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._kernel import Kernel, spell_all, warn


@dataclass(frozen=True)
class Model:
    """What `lanewise.model` concluded from a config."""

    kernels: dict[str, Kernel]
    """Its RoPEs, activations, softcaps and fused forms, by name."""
    warnings: list[str]
    """What was ignored or assumed."""
    details: dict[str, Any] = field(repr=False)
    """All that `lanewise model --json` prints."""
    text: str = field(repr=False)
    """Each value with its source, as `lanewise model` prints them."""

    def __str__(self) -> str:
        return self.text


def read_config(config: Any, **keys: object) -> _core.Model:
    if isinstance(config, (str, os.PathLike)):
        path = Path(config)
        file = path / "config.json" if path.is_dir() else path
        return _core.Model.load(str(file), spell_all(keys))
    settings = config.to_dict() if hasattr(config, "to_dict") else config
    return _core.Model.read(json.dumps(settings, default=str), spell_all(keys))


def model(config: Any, /, *, strict: bool = False, **keys: object) -> Model:
    """The kernels that a Hugging Face config calls for.

    `config` is a config.json, its folder, a dict, or a config of transformers.
    The keys override it. A RoPE key that is not understood is an error, unless
    `ignore` lists it, or `read_as="KEY:KNOWN"` gives its meaning. With
    `strict`, every warning is an error.
    """
    native = read_config(config, strict=strict, **keys)
    warn(native.warnings)
    return Model({name: Kernel(kernel) for name, kernel in native.kernels()},
                 native.warnings, json.loads(native.json()), native.text())
