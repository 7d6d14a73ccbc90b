"""The settings of webhooks and MQTT. Nothing else can name an address for matches to go to."""

import base64
import re
from contextlib import suppress
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from edgewise_services.runtime.sections import Prefix, Section, UserPath

_MIN_KEY_BYTES = 24
Alerts = Annotated[frozenset[str], Field(min_length=1)]


def checked_url(url: str, *schemes: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in schemes
            and parts.hostname
            and parts.port != 0
            and not re.search(r"[@\s]", parts.netloc)
        ):
            return url
    raise ValueError(f"give {' or '.join(f'{scheme}://HOST' for scheme in schemes)}, with no password in it")


class WebhookSettings(Section):
    name: Prefix
    #: Many hold a token in their path.
    url: SecretStr
    secret: SecretStr
    alerts: Alerts | None = None
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], SecretStr] = Field({})
    attach_picture: bool = False
    tls_ca: UserPath | None = None

    @property
    def key(self) -> bytes:
        return base64.b64decode(self.secret.get_secret_value().removeprefix("whsec_"), validate=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        checked_url(self.url.get_secret_value(), "http", "https")
        if self.name == "mqtt":
            raise ValueError("the name mqtt is the broker's")
        if not all(re.fullmatch("[ -~]*", value.get_secret_value()) for value in self.headers.values()):
            raise ValueError("a header has only printable ASCII characters")
        with suppress(ValueError):
            if len(self.key) >= _MIN_KEY_BYTES:
                return self
        raise ValueError("the secret is whsec_ and then Base64, as `openssl rand -base64 32` prints it")


class MqttSettings(Section):
    url: Annotated[str, AfterValidator(lambda url: checked_url(url, "mqtt", "mqtts"))]
    username: str | None = None
    password: SecretStr | None = None
    tls_ca: UserPath | None = None
    prefix: Prefix = "edgewise"
    alerts: Alerts | None = None
    attach_picture: bool = True
    discovery: bool = True
    discovery_prefix: Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")] = "homeassistant"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.tls_ca and not self.url.startswith("mqtts:"):
            raise ValueError("tls_ca needs a url that starts with mqtts://")
        return self
