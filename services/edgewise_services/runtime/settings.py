"""Settings: from flags, then EDGEWISE_* variables, then one TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, SettingsConfigDict, SettingsError

from edgewise.errors import InvalidInputError
from edgewise.sources.camera import Camera
from edgewise_services.runtime.cluster_settings import (
    KafkaSettings,
    PostgresSettings,
    QdrantSettings,
    S3Settings,
)
from edgewise_services.runtime.output_settings import MqttSettings, WebhookSettings, checked_url
from edgewise_services.runtime.sections import Duration, Section, Size, UserPath, check_pair

DEFAULT_FILE = Path("edgewise.toml")
MIN_KEY_LENGTH = 16


def _split(items: object) -> object:
    return [item.strip() for item in items.split(",") if item.strip()] if isinstance(items, str) else items


Port = Annotated[int, Field(ge=0, le=65_535)]
Keys = Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_split)]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class RetentionSettings(Section):
    age: Duration | None = None
    size: Size | None = None


class Settings(BaseSettings):
    """docs/settings.md says what each one does."""

    model_config = SettingsConfigDict(
        env_prefix="EDGEWISE_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    # Which index
    data: UserPath = Path("edgewise-data")
    server: str | None = None
    key: SecretStr | None = None
    tls: bool = False
    tls_ca: UserPath | None = None

    # How pictures are analysed
    profile: Literal["classic", "deep", "full"] | None = None
    parameters: dict[str, Any] = {}
    models: UserPath | None = None
    workers: PositiveInt | None = None
    providers: Names = ()

    # Serving
    host: str = "127.0.0.1"
    port: Port = 50051
    http_port: Port = 8080
    metrics_port: Port = 9464
    health_port: Port | None = None
    allowed_hosts: Names = ()
    read_keys: Keys = ()
    write_keys: Keys = ()
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    log_format: Literal["text", "json"] | None = None

    # Sources
    watch: tuple[UserPath, ...] = ()
    cameras: tuple[Camera, ...] = ()
    retention: dict[str, RetentionSettings] = {}

    # Where matches go
    webhooks: tuple[WebhookSettings, ...] = ()
    mqtt: MqttSettings | None = None
    public_url: Annotated[str, AfterValidator(lambda url: checked_url(url, "http", "https"))] | None = None

    # A cluster
    search_server: str = "127.0.0.1:50056"
    stage_deadline: Duration = Field(120, validate_default=False)
    blobs: UserPath | None = None
    kafka: KafkaSettings = KafkaSettings()
    qdrant: QdrantSettings = QdrantSettings()
    postgres: PostgresSettings = PostgresSettings()
    s3: S3Settings = S3Settings()

    @classmethod
    def load(cls, config: Path | None = None, **flags: Any) -> Self:
        """A flag that was not given is None."""
        named = config or os.environ.get("EDGEWISE_CONFIG")
        stored = _read_toml(Path(named or DEFAULT_FILE)) if named or DEFAULT_FILE.exists() else {}

        class Layered(cls):  # type: ignore[misc, valid-type]
            @classmethod
            def settings_customise_sources(cls, settings_cls: type[BaseSettings], **sources: Any) -> Any:
                return (
                    sources["init_settings"],
                    sources["env_settings"],
                    InitSettingsSource(settings_cls, stored),
                )

        try:
            return Layered(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise InvalidInputError("; ".join(map(_explained, error.errors()))) from None
        except SettingsError as error:
            raise InvalidInputError(
                f"an EDGEWISE_* variable that holds a list or a table must be JSON: {error}"
            ) from None

    @property
    def model_folders(self) -> tuple[Path, ...]:
        return (self.models.absolute(),) if self.models else ()

    @property
    def client_key(self) -> str | None:
        return self.key.get_secret_value() if self.key else None

    @property
    def client_tls(self) -> bool | Path:
        return self.tls_ca or self.tls

    @property
    def retention_rules(self) -> dict[str, tuple[float | None, int | None]]:
        return {source: (rule.age, rule.size) for source, rule in self.retention.items()}

    @field_validator("parameters")
    @classmethod
    def _flatten(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        """TOML reads `regions.cells = 4800` as a table within a table."""
        flat: dict[str, Any] = {}
        for name, value in parameters.items():
            flat |= (
                {f"{name}.{key}": inner for key, inner in value.items()}
                if isinstance(value, dict)
                else {name: value}
            )
        return flat

    @field_validator("read_keys", "write_keys")
    @classmethod
    def _check_keys(cls, keys: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        if not all(re.fullmatch(rf"[!-~]{{{MIN_KEY_LENGTH},}}", key.get_secret_value()) for key in keys):
            raise ValueError(f"a key has at least {MIN_KEY_LENGTH} ASCII characters, and no spaces")
        return keys

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_pair(self, "tls_cert", "tls_key")
        if self.blobs and self.s3.bucket:
            raise ValueError("pictures go either to the folder in blobs or to s3.bucket, not to both")
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("two cameras have the same name")
        if len({webhook.name for webhook in self.webhooks}) < len(self.webhooks):
            raise ValueError("two webhooks have the same name")
        if self.models and not self.models.is_dir():
            raise ValueError(f"models: there is no folder {self.models}")
        return self


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInputError(f"{path} is not valid TOML: {error}") from None


def _explained(problem: Any) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"there is no setting called {name}"
    reason = problem["msg"].removeprefix("Value error, ")
    return f"the setting {name}: {reason}" if name else f"in the settings, {reason}"
