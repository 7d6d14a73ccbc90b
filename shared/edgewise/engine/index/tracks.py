"""Following a camera's tracks while they go on. Each function runs within the caller's transaction."""

from edgewise.protocol.ids import version_at
from edgewise.store.catalogue.database import Tables
from edgewise.v1.image_pb2 import Image, Sighting

#: A track's reader reports every ten seconds. One that has been silent for this long has lost its reader.
_SILENT_SECONDS = 30


def extend_track(tables: Tables, frame: Image, given: Sighting) -> None:
    """Store the newer path of the track that `frame` stands for."""
    sighting = frame.sighting
    if given.path and (given.path, given.ended) != (sighting.path, sighting.ended):
        sighting.ClearField("path")
        sighting.path.extend(given.path)
        sighting.ended = given.ended
        _store(tables, frame)


def end_silent_tracks(tables: Tables) -> None:
    """End the tracks whose gateway has stopped or crashed, where they were last seen."""
    for part in tables.tracks.silent_since(version_at(_SILENT_SECONDS)):
        part.image.sighting.ended = True
        _store(tables, part.image)
        (item,) = tables.items.numbered([part.item])
        item.finished = True
        tables.items.note_progress([item])


def _store(tables: Tables, frame: Image) -> None:
    tables.parts.update([frame])
    tables.events.append("tracked", "ended" if frame.sighting.ended else "moved", [frame.key])
    if frame.sighting.ended:  # only then is the path worth a write to the blob store
        tables.parts.note_changes([frame.key])
