"""How a camera is reached: its address, login and trust, and what FFmpeg is told of them."""

import re
import ssl
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import certifi
from pydantic import BaseModel, ConfigDict, SecretStr, field_validator, model_validator

from edgewise.errors import InvalidInputError
from edgewise.sources.reports import Stream

_DEMUXERS = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "mpjpeg", "https": "mpjpeg"}
_DEVICE_DEMUXER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<login>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<rest>.*)")
_HOST_AND_PORT = re.compile(r"(\[[^\]]+\]|[^:\[\] ]+)(:\d{0,5})?")
_LONGEST_RTSP_LOGIN = 127  # FFmpeg cuts a longer one short
_UDP_BUFFER_BYTES = 4 << 20  # a key frame arrives as one burst, and what overflows is lost


class Connection(BaseModel):
    """The whole URL is secret, since cameras take passwords in the user part, the path and the query."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    url: SecretStr
    """rtsp://, rtsps://, http:// or https:// (MJPEG), /dev/video0, or device:NAME."""
    username: str | None = None
    password: SecretStr | None = None
    """As it is typed, with no percent-encoding."""
    transport: Literal["tcp", "udp"] = "tcp"
    """For rtsp://. UDP loses packets under load, which smears the picture."""
    tls_ca: Path | None = None
    """A PEM file with the camera's own certificate, or its issuer's, to trust in place of the public ones."""
    tls_name: str | None = None
    """The name in the camera's certificate, if that is not the URL's host."""
    tls_verify: bool = True

    def stream(self) -> Stream:
        """What FFmpeg is to open, and how. Raises InvalidInputError for settings that cannot work."""
        url = self.url.get_secret_value()
        if url.isprintable() and url.startswith(("/dev/", "device:")):
            return Stream(url.removeprefix("device:"), _DEVICE_DEMUXER, {})
        scheme, login, address = _split(url)
        if self.username is not None or self.password is not None:
            if login:
                raise InvalidInputError(
                    "give a camera's login in its URL or as username and password, not both"
                )
            login = self._login()
        if _DEMUXERS[scheme] == "rtsp" and len(login.encode()) > _LONGEST_RTSP_LOGIN:
            raise InvalidInputError(
                f"an RTSP login can have {_LONGEST_RTSP_LOGIN} characters at most, once it is percent-encoded"
            )
        options = self._transport_options(scheme) | self._tls_options(scheme)
        return Stream(f"{scheme}://{login and login + '@'}{address}", _DEMUXERS[scheme], options)

    def _login(self) -> str:
        if not self.username or ":" in self.username:
            raise InvalidInputError("a camera's password needs a username, which has no colon")
        password = self.password.get_secret_value() if self.password else ""
        return quote(f"{self.username}:{password}", safe=":")

    def _transport_options(self, scheme: str) -> dict[str, str]:
        if self.transport == "tcp":
            return {"rtsp_transport": "tcp", "protocol_whitelist": "http,https,rtp,tcp,tls"}
        if scheme != "rtsp":
            raise InvalidInputError('transport = "udp" is for rtsp:// alone')
        return {
            "rtsp_transport": "udp",
            "protocol_whitelist": "rtp,tcp,udp",
            "buffer_size": str(_UDP_BUFFER_BYTES),
        }

    def _tls_options(self, scheme: str) -> dict[str, str]:
        """Always spelt out, also for a redirect: FFmpeg's defaults vary by version and by who built it."""
        if (self.tls_ca or self.tls_name) and scheme not in ("rtsps", "https"):
            raise InvalidInputError("tls_ca and tls_name are for rtsps:// and https://, which are encrypted")
        trusted = self.tls_ca or ssl.get_default_verify_paths().cafile or certifi.where()
        options = {"tls_verify": str(int(self.tls_verify)), "ca_file": str(trusted)}
        return options | {"verifyhost": self.tls_name} if self.tls_name else options

    @field_validator("tls_ca")
    @classmethod
    def _check_certificate(cls, file: Path | None) -> Path | None:
        if file is None:
            return None
        file = file.expanduser().absolute()
        try:
            ssl.create_default_context(cafile=file)
        except ssl.SSLError:
            raise ValueError(f"{file} holds no certificate in PEM form") from None
        except OSError as error:
            raise ValueError(f"cannot read {file}: {error.strerror}") from None
        return file

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.stream()
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _hide_secrets(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        """Defined last, so that it runs first: a model that holds this one would quote them in its errors."""
        if isinstance(values, dict):
            secrets = [name for name in ("url", "password") if isinstance(values.get(name), str)]
            values = values | {name: SecretStr(values[name]) for name in secrets}
        return validate(values)


def _split(url: str) -> tuple[str, str, str]:
    """The scheme, the login, and all that follows it. A URL that can be read in two ways is refused."""
    parts = _URL.fullmatch(url) if url.isprintable() else None
    if not parts or (scheme := parts["scheme"].lower()) not in _DEMUXERS:
        raise InvalidInputError(
            "a camera's URL starts with rtsp://, rtsps://, http://, https://, /dev/ or device:"
        )
    if "@" in parts["rest"] and ":" in url.partition("://")[2].rpartition("@")[0]:
        raise InvalidInputError(
            "a camera's URL is ambiguous, since an @ follows a /, ? or #: give the login as the settings "
            "username and password, or write those characters as %40, %2F, %3F and %23"
        )
    if not _HOST_AND_PORT.fullmatch(parts["host"]):
        raise InvalidInputError("a camera's URL needs a host, and its port must be a number")
    if "#" in parts["rest"] and _DEMUXERS[scheme] != "rtsp":
        raise InvalidInputError("what follows # in a camera's URL would not be sent: write it as %23")
    return scheme, parts["login"] or "", parts["host"] + parts["rest"]
