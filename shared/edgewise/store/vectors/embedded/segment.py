"""A segment: some points in one file. Only its first array ever changes, which marks the rows still alive."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.store.vectors.embedded.array_file import read_arrays, write_arrays
from edgewise.store.vectors.embedded.dense import Dense
from edgewise.store.vectors.embedded.payloads import Payloads, Test
from edgewise.store.vectors.embedded.postings import Postings
from edgewise.store.vectors.embedded.sign_codes import SignCodes
from edgewise.store.vectors.interface import Point, Shape
from edgewise.vision.arrays import Array

Column: TypeAlias = Dense | Postings
#: Segments, each with a mask of its rows.
Selection: TypeAlias = Sequence[tuple["Segment", Array]]

#: A space with fewer vectors than this is always scanned exactly, and needs no codes.
_CODED_VECTORS = 1_024
_NO_TERMS = Sparse(np.zeros(0, np.uint32), np.zeros(0, np.float32))
_NO_VECTORS = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Segment:
    path: Path
    alive: Array
    payloads: Payloads
    #: By space.
    columns: Mapping[str, Any]
    codes: Mapping[str, SignCodes]

    @classmethod
    def read(cls, path: Path) -> "Segment":
        arrays = read_arrays(path)

        def each(kind: Any) -> dict[str, Any]:
            """By name, the tuples of one kind."""
            parts = (name.split("/") for name in arrays if name.startswith(f"{kind.__name__}/"))
            names = {name for _, name, _ in parts}
            return {
                n: kind(*(arrays[f"{kind.__name__}/{n}/{field}"] for field in kind._fields)) for n in names
            }

        columns = each(Dense) | each(Postings)
        payloads = Payloads(arrays["keys"], arrays["captured"], columns.pop(""))
        return cls(path, arrays["alive"].copy(), payloads, columns, each(SignCodes))

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.alive))

    def passing(self, test: Test) -> Array:
        passed: Array = self.alive & test(self.payloads)
        return passed

    def without(self, rows: Array) -> "Segment":
        """Marks the rows of a mask as dead in the file. Queries that hold this object go on seeing them."""
        alive = self.alive & ~rows
        with self.path.open("r+b") as file:
            mark_alive(file, alive)
        return replace(self, alive=alive)


def mark_alive(file: BinaryIO, alive: Array) -> None:
    file.seek(0)
    file.write(alive.data)
    file.flush()
    os.fsync(file.fileno())


def write_segment(file: BinaryIO, payloads: Payloads, columns: Iterator[tuple[str, Column]]) -> None:
    def fields(name: str, value: Column | SignCodes) -> Iterator[tuple[str, Array]]:
        return ((f"{type(value).__name__}/{name}/{field}", array) for field, array in value._asdict().items())

    def arrays() -> Iterator[tuple[str, Array]]:
        yield "alive", np.ones(len(payloads.keys), bool)
        yield "keys", payloads.keys
        yield "captured", payloads.captured
        yield from fields("", payloads.terms)
        for name, column in columns:
            yield from fields(name, column)
            if isinstance(column, Dense) and len(column.scales) >= _CODED_VECTORS:
                with on_one_thread():
                    codes = SignCodes.of(column)
                yield from fields(name, codes)

    write_arrays(file, arrays())


def columns_of(points: Sequence[Point], spaces: Sequence[Shape]) -> Iterator[tuple[str, Column]]:
    for name, kind, size, _ in spaces:
        nothing = _NO_TERMS if kind == "sparse" else _NO_VECTORS
        rows: list[Any] = [point.vectors.get(name, nothing) for point in points]
        yield name, Postings.of(rows) if kind == "sparse" else Dense.of(rows, size)


def joined_columns(selection: Selection, spaces: Sequence[Shape]) -> Iterator[tuple[str, Column]]:
    for name, kind, *_ in spaces:
        sources = [(segment.columns[name], rows) for segment, rows in selection]
        yield name, Postings.joined(sources) if kind == "sparse" else Dense.joined(sources)


def keys_of(selection: Selection) -> list[str]:
    return [key for segment, rows in selection for key in segment.payloads.keys_at(rows)]
