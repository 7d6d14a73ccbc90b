"""Matches as MQTT messages. Its delivery thread alone drives the connection."""

import ssl
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edgewise.store.catalogue.database import Catalogue
from edgewise.v1.alert_pb2 import AlertMatch
from edgewise_services.outputs.delivery import TIMEOUT_SECONDS, DeliveryError, reason_for
from edgewise_services.outputs.discovery import Topics
from edgewise_services.outputs.messages import Messages
from edgewise_services.runtime.output_settings import MqttSettings

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_SECONDS = 30
_CONNECTING = 0  # no message has this number


class Broker:
    kind = name = "mqtt"

    def __init__(self, settings: MqttSettings, messages: Messages, catalogue: Catalogue) -> None:
        self.alerts: Collection[str] | None = settings.alerts
        self._settings = settings
        self._messages = messages
        self._catalogue = catalogue
        self._topics = Topics(settings.prefix, settings.discovery_prefix)
        self._connection: _Connection | None = None

    def maintain(self) -> None:
        self._connection = connection = self._connection or _Connection(self._settings, self._topics)
        connection.poll()
        with self._catalogue.reading() as tables:
            names = [saved.alert.name for saved in tables.alerts.all()] if self._settings.discovery else []
        connection.announce(
            self._topics.configs(name for name in names if self.alerts is None or name in self.alerts)
        )

    def deliver(self, match: AlertMatch) -> None:
        """The picture goes first, to be there for whatever the match sets off. The broker retains neither."""
        assert self._connection
        if self._settings.attach_picture and (jpeg := self._messages.picture(match)):
            self._connection.publish(self._topics.picture(match.alert), jpeg)
        self._connection.publish(self._topics.match(match.alert), self._messages.body(match))

    def disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()


class _Connection:
    """One connection. It speaks MQTT 5, as only there does a broker say that it refused a message."""

    def __init__(self, settings: MqttSettings, topics: Topics) -> None:
        self._answers: dict[int, ReasonCode] = {}
        #: The discovery topics that the broker retains, with what this connection has put there.
        self._retained: dict[str, bytes | None] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2, settings.prefix, protocol=MQTTv5)
        client.on_connect = lambda _, __, ___, code, ____: self._answers.update({_CONNECTING: code})
        client.on_publish = lambda _, __, number, code, ___: self._answers.update({number: code})
        client.on_message = self._note_retained
        client.connect_timeout = TIMEOUT_SECONDS
        client.will_set(topics.status, b"offline", qos=1, retain=True)
        client.username_pw_set(
            settings.username, settings.password.get_secret_value() if settings.password else None
        )
        url = urlsplit(settings.url)
        with _explained():
            if url.scheme == "mqtts":
                client.tls_set_context(ssl.create_default_context(cafile=settings.tls_ca))
            client.connect(url.hostname or "", url.port or _PORTS[url.scheme], _KEEPALIVE_SECONDS)
        try:
            self._await(_CONNECTING, "the connection")
            client.subscribe(topics.own_configs)  # to find the entities of alerts that were removed
            self.publish(topics.status, b"online", retain=True)
        except DeliveryError:
            self.close()
            raise

    def poll(self, seconds: float = 0) -> None:
        with _explained():
            if self._client.loop(seconds) and not any(code.is_failure for code in self._answers.values()):
                raise DeliveryError("the connection was lost")

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        with _explained():
            number = self._client.publish(topic, payload, qos=1, retain=retain).mid
        self._await(number, "a message")

    def announce(self, configs: dict[str, bytes]) -> None:
        """Have the broker retain just these. An empty message removes an entity."""
        for topic in self._retained.keys() - configs.keys():
            self.publish(topic, b"", retain=True)
            del self._retained[topic]
        for topic, config in configs.items():
            if self._retained.get(topic) != config:
                self.publish(topic, config, retain=True)
                self._retained[topic] = config

    def close(self) -> None:
        """Without a DISCONNECT packet, so that the broker publishes the will."""
        if socket := self._client.socket():
            with suppress(OSError):
                socket.close()

    def _note_retained(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.retain:
            self._retained.setdefault(message.topic, None)

    def _await(self, number: int, what: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while number not in self._answers:
            if time.monotonic() > deadline:
                raise DeliveryError(reason_for(TimeoutError()))
            self.poll(0.1)
        if (code := self._answers.pop(number)).is_failure:
            raise DeliveryError(f"the broker refused {what}: {code}")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeliveryError(reason_for(error)) from None
