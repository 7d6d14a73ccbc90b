"""How far each output has come among the matches, and what holds it up. Any replica can tell."""

from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.v1.alert_pb2 import AlertMatch
from edgewise.v1.status_pb2 import OutputStatus


class Outbox:
    """A new one starts at the latest match. One that was used before goes on where it was."""

    def __init__(self, catalogue: Catalogue, kind: str, name: str) -> None:
        self._catalogue = catalogue
        self.kind, self.name = kind, name
        with catalogue.writing() as tables:
            if tables.documents.get("cursor", _follower(name)) is None:
                tables.documents.move_cursor(_follower(name), tables.events.last_match())
            if tables.documents.get("output", name) is None:
                self._report(tables, "")

    def next_match(self, seconds: float) -> AlertMatch | None:
        """As soon as there is one, or None after `seconds`."""
        for _ in self._catalogue.changes(seconds):
            with self._catalogue.reading() as tables:
                if matches := tables.events.matches(tables.documents.cursor(_follower(self.name)), 1):
                    return matches[0]
        return None

    def done_with(self, match: AlertMatch) -> None:
        with self._catalogue.writing() as tables:
            tables.documents.move_cursor(_follower(self.name), match.cursor)

    def report(self, error: str) -> bool:
        """Note why it is held up or, with no error, that it is not. True if that is news."""
        with self._catalogue.reading() as tables:
            noted = tables.documents.get("output", self.name)
        if noted is not None and OutputStatus.FromString(noted).error == error:
            return False
        with self._catalogue.writing() as tables:
            self._report(tables, error)
        return True

    def _report(self, tables: Tables, error: str) -> None:
        status = OutputStatus(name=self.name, kind=self.kind, state="down" if error else "up", error=error)
        tables.documents.put("output", self.name, status.SerializeToString())


def forget_others(catalogue: Catalogue, names: set[str]) -> None:
    """Their cursors stay, so a start with the wrong settings file loses no match."""
    with catalogue.writing() as tables:
        tables.documents.remove("output", list(tables.documents.all("output").keys() - names))


def output_statuses(tables: Tables) -> list[OutputStatus]:
    statuses = [OutputStatus.FromString(noted) for _, noted in sorted(tables.documents.all("output").items())]
    for status in statuses:
        cursor = tables.documents.cursor(_follower(status.name))
        status.waiting = tables.events.last_match() - cursor
    return statuses


def _follower(name: str) -> str:
    return f"output {name}"
