"""A match as an HTTP request, signed as Standard Webhooks specifies."""

import base64
import hmac
import http.client
import ssl
import time
from collections.abc import Collection
from contextlib import closing
from urllib.parse import quote, urlsplit

from edgewise.v1.alert_pb2 import AlertMatch
from edgewise_services.outputs.delivery import TIMEOUT_SECONDS, DeliveryError, reason_for
from edgewise_services.outputs.messages import Messages, message_id
from edgewise_services.runtime.output_settings import WebhookSettings


class Webhook:
    """It follows no redirect and uses no proxy, so a match goes only where the settings say."""

    kind = "webhook"

    def __init__(self, settings: WebhookSettings, messages: Messages) -> None:
        self.name = settings.name
        self.alerts: Collection[str] | None = settings.alerts
        self._settings = settings
        self._messages = messages
        self._url = url = urlsplit(settings.url.get_secret_value())
        self._tls = ssl.create_default_context(cafile=settings.tls_ca) if url.scheme == "https" else None

    def maintain(self) -> None:
        """It keeps no connection."""

    def disconnect(self) -> None:
        """It keeps no connection."""

    def deliver(self, match: AlertMatch) -> None:
        url, body = self._url, self._messages.body(match, self._settings.attach_picture)
        target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), safe="%/?&=:@!$'()*+,;")
        try:
            with closing(self._connection()) as connection:
                connection.request("POST", target, body, self._headers(message_id(match), body))
                with connection.getresponse() as answer:
                    status, pause = answer.status, answer.getheader("retry-after", "")
        except (OSError, http.client.HTTPException) as error:
            raise DeliveryError(reason_for(error)) from None
        if not 200 <= status < 300:
            raise DeliveryError(f"it answered HTTP {status}", float(pause) if pause.isdecimal() else 0)

    def _connection(self) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(self._url.netloc, timeout=TIMEOUT_SECONDS, context=self._tls)
        return http.client.HTTPConnection(self._url.netloc, timeout=TIMEOUT_SECONDS)

    def _headers(self, message: str, body: bytes) -> dict[str, str]:
        """Each attempt has its own time, since a receiver refuses old signatures."""
        now = str(int(time.time()))
        signature = hmac.digest(self._settings.key, f"{message}.{now}.".encode() + body, "sha256")
        return {name.lower(): value.get_secret_value() for name, value in self._settings.headers.items()} | {
            "content-type": "application/json",
            "user-agent": "Edgewise",
            "webhook-id": message,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
