"""The MQTT topics, and the entities that Home Assistant discovers for each alert."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

#: How long an alert's sensor stays on after its last match.
_ON_SECONDS = 30


@dataclass(frozen=True)
class Topics:
    prefix: str
    discovery_prefix: str

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    @property
    def own_configs(self) -> str:
        return self._config("+", "+")

    def match(self, alert: str) -> str:
        return f"{self.prefix}/alerts/{_level(alert)}/match"

    def picture(self, alert: str) -> str:
        return f"{self.prefix}/alerts/{_level(alert)}/picture"

    def configs(self, alerts: Iterable[str]) -> dict[str, bytes]:
        """By topic: a sensor that a match turns on, and an image, for each alert."""
        configs = {}
        for alert in alerts:
            sensor = {
                "state_topic": self.match(alert),
                "value_template": "ON",
                "off_delay": _ON_SECONDS,
                "device_class": "occupancy",
                "json_attributes_topic": self.match(alert),
                "json_attributes_template": "{{ value_json.data | tojson }}",
            }
            image = {"image_topic": self.picture(alert), "content_type": "image/jpeg"}
            for component, own in (("binary_sensor", sensor), ("image", image)):
                config = own | {
                    "name": alert,
                    "unique_id": f"{self.prefix}_{_level(alert)}_{component}",
                    "availability_topic": self.status,
                    "qos": 1,
                    "device": {"identifiers": [self.prefix], "name": self.prefix, "manufacturer": "Edgewise"},
                    "origin": {"name": "Edgewise"},
                }
                configs[self._config(component, _level(alert))] = json.dumps(config).encode()
        return configs

    def _config(self, component: str, level: str) -> str:
        return f"{self.discovery_prefix}/{component}/{self.prefix}/{level}/config"


def _level(alert: str) -> str:
    """A name as one level of a topic, where / + and # have meanings. No two names share one."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", alert)
    return alert if plain == alert else f"{plain}-{hashlib.sha256(alert.encode()).hexdigest()[:8]}"
