"""Which generation of the index is in use, which is being built, and which layers are to be removed."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from edgewise.store.catalogue.documents import Documents


@dataclass(frozen=True)
class Plan:
    """A recipe, and where its features are. A layer is one family's features in one collection."""

    #: As JSON.
    recipe: str
    #: By family. Families that were computed together share one.
    collections: dict[str, str]
    #: By family: the names of its vectors, which later code may no longer know.
    spaces: dict[str, list[str]]

    @property
    def layers(self) -> dict[str, str]:
        return {family: f"{family}@{collection}" for family, collection in self.collections.items()}


@dataclass(frozen=True)
class Pointer:
    active: Plan
    next: Plan | None = None
    #: Each with the time when it went out of use. Of its layers, those in use elsewhere stay.
    retired: list[tuple[float, Plan]] = field(default_factory=list)
    #: Whether the active generation has lost features, which are being computed again.
    mending: bool = False

    @classmethod
    def read(cls, documents: Documents) -> Self | None:
        if not (stored := documents.get("index", "pointer")):
            return None
        fields = json.loads(stored)
        retired = [(since, Plan(**plan)) for since, plan in fields["retired"]]
        return cls(
            Plan(**fields["active"]), fields["next"] and Plan(**fields["next"]), retired, fields["mending"]
        )

    def write(self, documents: Documents) -> None:
        documents.put("index", "pointer", json.dumps(asdict(self)).encode())
