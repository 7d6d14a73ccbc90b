"""The index is a generation behind a pointer. A reindex builds the next one, and moves the pointer."""

import json
import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from edgewise.analysis.feature import Record
from edgewise.analysis.profiles import default_parameters, prepare, recorded, servable_recipe, spaces
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import try_out
from edgewise.errors import UnavailableError
from edgewise.models import SHIPPED_MODELS
from edgewise.store.blobs import write_durably
from edgewise.store.catalogue import Catalogue
from edgewise.store.folder import FORMAT_VERSION, check_format
from edgewise.store.vectors import Entry, Vectors, VectorStore, is_empty
from edgewise.v1.pipeline_pb2 import Picture


class Generation:
    """Its recipe is checked, and its vectors opened, only on use: a broken one can still be replaced."""

    def __init__(
        self, name: str, recipe_json: str, store: VectorStore, model_folders: tuple[Path, ...]
    ) -> None:
        self.name = name
        self.recipe_json = recipe_json
        self._store = store
        self._model_folders = model_folders
        self._vectors: Vectors | None = None
        self._closed = False
        self._opening = threading.Lock()

    @cached_property
    def recipe(self) -> Recipe:
        recipe = servable_recipe(self.recipe_json, self._model_folders)
        prepare(recipe)
        return recipe

    @property
    def vectors(self) -> Vectors:
        with self._opening:
            if self._closed:
                raise UnavailableError("the index has just been closed or replaced")
            self._vectors = self._vectors or self._store.open(self.name)
            return self._vectors

    def put(self, described: Sequence[Picture]) -> None:
        self.vectors.put([self.entry(picture) for picture in described])

    def close(self) -> None:
        with self._opening:
            if self._vectors and not self._closed:
                self._vectors.close()
            self._closed = True

    def entry(self, picture: Picture) -> Entry:
        features = Record(picture.features)
        vectors = {space.name: features[space.feature] for space in spaces(self.recipe)}
        record = features.pack(recorded(self.recipe)).SerializeToString()
        return Entry(picture.image, {name: v for name, v in vectors.items() if not is_empty(v)}, record)


@dataclass(frozen=True)
class Pointer:
    format: int = FORMAT_VERSION
    active: str = ""
    next: str = ""
    #: The recipe of each of those two, as JSON.
    recipes: dict[str, str] = field(default_factory=dict)
    #: When each generation that is still to be removed went out of use.
    retired: dict[str, float] = field(default_factory=dict)


class Generations:
    """Non-shipped models are copied to `model_archive`, so that training new ones never breaks an index."""

    def __init__(
        self,
        catalogue: Catalogue,
        store: VectorStore,
        model_folders: tuple[Path, ...] = (),
        model_archive: Path | None = None,
    ) -> None:
        self.model_folders = (*model_folders, model_archive) if model_archive else model_folders
        self._catalogue = catalogue
        self._store = store
        self._archive = model_archive
        self._opened: dict[str, Generation] = {}

    def exist(self) -> bool:
        return bool(self._read()[0].active)

    def active(self) -> Generation:
        return self.in_use()[0]

    def in_use(self) -> list[Generation]:
        """The active generation, then the one being built, if any."""
        pointer, _ = self._read()
        if not pointer.active:
            raise UnavailableError("the index is still being created")
        return [
            self._opened.setdefault(
                name, Generation(name, pointer.recipes[name], self._store, self.model_folders)
            )
            for name in (pointer.active, pointer.next)
            if name
        ]

    def create_first(self, recipe: Recipe) -> None:
        """Where replicas start together, one of them wins."""
        name = self._create(recipe)
        if not self._write(Pointer(active=name, recipes={name: recipe.to_json()}), 0):
            self._store.drop(name)

    def begin_next(self, recipe: Recipe) -> None:
        """Start a generation for `recipe`, unless an unfinished one has it already."""
        pointer, revision = self._read()
        if pointer.recipes.get(pointer.next) != recipe.to_json():
            name = self._create(recipe)
            recipes = {pointer.active: pointer.recipes[pointer.active], name: recipe.to_json()}
            retired = pointer.retired | ({pointer.next: time.time()} if pointer.next else {})
            if not self._write(replace(pointer, next=name, recipes=recipes, retired=retired), revision):
                self._store.drop(name)
                raise UnavailableError("another reindex began at the same moment")

    def switch_to(self, generation: Generation) -> bool:
        pointer, revision = self._read()
        name, retired = generation.name, pointer.retired | {pointer.active: time.time()}
        switched = Pointer(active=name, recipes={name: generation.recipe_json}, retired=retired)
        return pointer.next == name and self._write(switched, revision)

    def retired_for(self, seconds: float) -> list[str]:
        return [name for name, since in self._read()[0].retired.items() if time.time() - since >= seconds]

    def drop(self, names: Sequence[str]) -> None:
        for name in names:
            if generation := self._opened.pop(name, None):
                generation.close()
            self._store.drop(name)
        pointer, revision = self._read()
        retired = {name: since for name, since in pointer.retired.items() if name not in names}
        self._write(replace(pointer, retired=retired), revision)

    def close(self) -> None:
        for generation in self._opened.values():
            generation.close()

    def _create(self, recipe: Recipe) -> str:
        prepare(recipe)
        if not recipe.parameters.items() >= default_parameters(recipe.profile).items():
            try_out(recipe)
        for model, digest in recipe.models.items():
            if self._archive and (path := recipe.model_path(model)).parent != SHIPPED_MODELS:
                self._archive.mkdir(exist_ok=True)
                write_durably(self._archive / f"{model}-{digest}.npz", path.read_bytes())
        name = f"{recipe.id}-{secrets.token_hex(3)}"
        self._store.create(name, spaces(recipe))
        return name

    def _read(self) -> tuple[Pointer, int]:
        document = self._catalogue.document("index", "pointer")
        if document is None:
            return Pointer(), 0
        fields = json.loads(document.value)
        check_format(fields["format"])
        return Pointer(**fields), document.revision

    def _write(self, pointer: Pointer, revision: int) -> bool:
        return self._catalogue.put_document(
            "index", "pointer", json.dumps(asdict(pointer)).encode(), revision
        )
