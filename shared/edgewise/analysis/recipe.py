"""The recipe: everything that decides which vectors a picture gets."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from edgewise.errors import RecipeError
from edgewise.models import SHIPPED_MODELS, load_model
from edgewise.vision.arrays import Array


@dataclass(frozen=True)
class Recipe:
    """A profile with its families' versions, their parameters and the hashes of their models."""

    profile: str
    parameters: Mapping[str, Any]
    models: Mapping[str, str]
    versions: Mapping[str, int]
    #: Where this machine keeps models besides the shipped ones. Not part of the recipe's identity.
    model_folders: tuple[Path, ...] = field(default=(), compare=False)

    def to_json(self) -> str:
        identity = {name: getattr(self, name) for name in ("profile", "parameters", "models", "versions")}
        return json.dumps(identity, sort_keys=True)

    @classmethod
    def from_json(cls, text: str, model_folders: tuple[Path, ...] = ()) -> "Recipe":
        return cls(**json.loads(text), model_folders=model_folders)

    @cached_property
    def id(self) -> str:
        return f"{self.profile}-{hashlib.sha256(self.to_json().encode()).hexdigest()[:12]}"

    def model_path(self, name: str) -> Path:
        """The file that holds the very model that this recipe was made with."""
        for folder in (SHIPPED_MODELS, *self.model_folders):
            for path in sorted(folder.glob(f"{name}*.npz")):
                if model_hash(path) == self.models[name]:
                    return path
        raise RecipeError(
            f"this index was built with a {name}.npz ({self.models[name]}) that is not here: "
            "name its folder with --models, or run `edgewise reindex`"
        )

    def model(self, name: str) -> Mapping[str, Array]:
        if name not in self._loaded:
            self._loaded[name] = load_model(self.model_path(name))
        return self._loaded[name]

    @cached_property
    def _loaded(self) -> dict[str, Mapping[str, Array]]:
        return {}


def model_hash(path: Path) -> str:
    return _hash(path, path.stat().st_mtime_ns)


@cache
def _hash(path: Path, _modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
