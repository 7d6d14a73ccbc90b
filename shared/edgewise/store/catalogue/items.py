"""Items: what was added, with all that the user attached to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from google.protobuf.field_mask_pb2 import FieldMask

from edgewise.protocol.filters import item_magnitudes, item_terms, term
from edgewise.store.catalogue.rows import MANY, Rows
from edgewise.store.catalogue.tables import deleted_files, items, magnitudes, parts, terms
from edgewise.v1.image_pb2 import File, Image

#: The fields of an `Image` that are its item's.
ITEM_FIELDS = ("item_id", "name", "source", "labels", "file", "metadata")
_ITEM_MASK = FieldMask(paths=ITEM_FIELDS)
_MOST_TWINS = 100

_SELECT = sa.select(items.c.details, items.c.digest, items.c.finished, items.c.number)
_BY_ID = _SELECT.where(items.c.id.in_(MANY))
_RANK = sa.func.row_number().over(partition_by=items.c.digest, order_by=items.c.number.desc()).label("rank")
_TWINS = _SELECT.add_columns(_RANK).where(items.c.digest.in_(MANY)).subquery()
_BY_DIGEST = sa.select(_TWINS).where(_TWINS.c.rank <= _MOST_TWINS)
_INSERT, _INSERT_TERMS, _INSERT_MAGNITUDES = items.insert(), terms.insert(), magnitudes.insert()
_TERMS_OF = sa.select(terms).where(terms.c.item.in_(MANY))
_DELETE_TERM = terms.delete().where(
    terms.c.term == sa.bindparam("term"), terms.c.item == sa.bindparam("item")
)
_UPDATE = items.update().where(items.c.number == sa.bindparam("item_number"))
_FORGET_DELETED = deleted_files.delete().where(deleted_files.c.term == sa.bindparam("file"))


@dataclass
class Item:
    #: Only the fields in `ITEM_FIELDS` count.
    details: Image
    #: Of its whole content.
    digest: bytes = b""
    #: False while more of its parts are to come.
    finished: bool = True
    #: 0 until it is stored.
    number: int = 0

    @property
    def id(self) -> str:
        return self.details.item_id


def item_details(image: Image) -> Image:
    """Without the empty values, which only ask for their keys to go."""
    details = Image()
    _ITEM_MASK.MergeMessage(image, details)
    for key in [key for key in details.metadata if not details.metadata[key].WhichOneof("kind")]:
        del details.metadata[key]
    return details


class Items(Rows):
    def get(self, ids: Sequence[str]) -> dict[str, Item]:
        return {item.id: item for item in map(_item, self._each(_BY_ID, ids))}

    def numbered(self, numbers: Sequence[int]) -> list[Item]:
        return list(map(_item, self._each(_SELECT.where(items.c.number.in_(MANY)), numbers)))

    def with_digests(self, digests: Sequence[bytes]) -> list[Item]:
        """The newest hundred for each."""
        return list(map(_item, self._each(_BY_DIGEST, digests)))

    def add(self, item: Item) -> None:
        item.number = self._run(_INSERT, _row(item)).inserted_primary_key[0]  # type: ignore[index]
        self._for_rows(
            _INSERT_TERMS, ({"term": each, "item": item.number} for each in item_terms(item.details))
        )
        self._add_magnitudes([item])
        if item.details.HasField("file"):
            self._run(_FORGET_DELETED, {"file": _file_term(item.id, item.details.file)})

    def update(self, changed: Sequence[Item]) -> None:
        """Store new details, and note that their parts' copies of them are out of date."""
        self.note_progress(changed)
        numbers = [item.number for item in changed]
        stored = {(row.term, row.item) for row in self._each(_TERMS_OF, numbers)}
        wanted = {(each, item.number) for item in changed for each in item_terms(item.details)}
        for statement, rows in ((_DELETE_TERM, stored - wanted), (_INSERT_TERMS, wanted - stored)):
            self._for_rows(statement, ({"term": each, "item": item} for each, item in sorted(rows)))
        self._for_each(magnitudes.delete().where(magnitudes.c.item.in_(MANY)), numbers)
        self._add_magnitudes(changed)
        self._for_rows(
            parts.update().where(parts.c.item == sa.bindparam("number")).values(changes=parts.c.changes + 1),
            ({"number": item.number, "source": item.details.source} for item in changed),
        )

    def note_progress(self, changed: Sequence[Item]) -> None:
        """Store a new digest, or whether it is finished."""
        self._for_rows(_UPDATE, (_row(item) | {"item_number": item.number} for item in changed))

    def remove_empty(self, numbers: Sequence[int]) -> list[Item]:
        """Remove and return those that have no part left."""
        is_empty = ~sa.exists().where(parts.c.item == items.c.number)
        empty = list(map(_item, self._each(_SELECT.where(items.c.number.in_(MANY), is_empty), numbers)))
        self._for_each(items.delete().where(items.c.number.in_(MANY)), [item.number for item in empty])
        return empty

    def note_deleted_files(self, deleted: Sequence[Item]) -> None:
        files = {_file_term(item.id, item.details.file) for item in deleted if item.details.HasField("file")}
        self._for_each(deleted_files.delete().where(deleted_files.c.term.in_(MANY)), list(files))
        self._for_rows(deleted_files.insert(), ({"term": file} for file in files))

    def deleted_among(self, files: dict[str, File]) -> list[File]:
        """Of files by their ids, those that were deleted just as they are now."""
        by_term = {_file_term(item_id, file): file for item_id, file in files.items()}
        found = self._each(sa.select(deleted_files).where(deleted_files.c.term.in_(MANY)), list(by_term))
        return [by_term[row.term] for row in found]

    def _add_magnitudes(self, of: Sequence[Item]) -> None:
        measured = ((item.number, each) for item in of for each in item_magnitudes(item.details).items())
        self._for_rows(
            _INSERT_MAGNITUDES,
            ({"item": number, "scale": scale, "value": value} for number, (scale, value) in measured),
        )


def _item(row: Any) -> Item:
    return Item(Image.FromString(row.details), row.digest, row.finished, row.number)


def _row(item: Item) -> dict[str, Any]:
    return {
        "id": item.id,
        "name_term": term("name", item.details.name),
        "digest": item.digest,
        "finished": item.finished,
        "details": item.details.SerializeToString(),
    }


def _file_term(item_id: str, file: File) -> int:
    return term("file", f"{item_id} {file.size} {file.modified_ns}")
