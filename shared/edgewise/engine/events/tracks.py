"""Which tracks an alert has to look at, after a batch of events. It fires once for each, at most."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edgewise.protocol.filters import AnyOf, parse_filter
from edgewise.protocol.ids import place_of_match
from edgewise.protocol.tracks import enters
from edgewise.store.catalogue.alerts import SavedAlert
from edgewise.store.catalogue.database import Tables
from edgewise.store.catalogue.events import Event
from edgewise.v1.image_pb2 import Image


class TrackNews(NamedTuple):
    #: The part that holds its path.
    frame: Image
    crops: list[Image]
    #: The sequence of its last event, and the keys of the crops that have just become searchable.
    sequence: int
    fresh: set[str]


def track_news(tables: Tables, events: Sequence[Event]) -> list[TrackNews]:
    told = [
        event
        for event in events
        if event.kind == "tracked" or (event.kind, event.cause) == ("searchable", "added")
    ]
    parts, news = tables.parts.by_key([event.part for event in told]), dict[str, TrackNews]()
    for event in told:
        if event.part in parts and (frame := tables.tracks.frame_of(parts[event.part].image)):
            known = news.get(frame.image.id)
            crops = known.crops if known else [crop.image for crop in tables.tracks.crops_of(frame)]
            fresh = (known.fresh if known else set()) | {event.part}
            news[frame.image.id] = TrackNews(frame.image, crops, event.sequence, fresh)
    return list(news.values())


def crops_to_check(
    tables: Tables, saved: SavedAlert, news: Sequence[TrackNews]
) -> Iterator[tuple[int, Image]]:
    """With each track's last event. Once a track has entered the zone, its earlier crops count too."""
    alert, wanted = saved.alert, parse_filter(saved.alert.query.filter)
    for frame, crops, sequence, fresh in news:
        has_zone = alert.HasField("zone")
        if sequence <= saved.after_event or (has_zone and not enters(frame, alert.zone)):
            continue
        if tables.parts.any(wanted & AnyOf("key", [frame.key])) and not has_fired(tables, saved, frame):
            yield from ((sequence, crop) for crop in crops if has_zone or crop.key in fresh)


def has_fired(tables: Tables, saved: SavedAlert, image: Image) -> bool:
    place = place_of_match(image)
    return bool(place and tables.events.has_match(saved.number, *place, within=1))
