"""The settings of the servers that a cluster uses: Kafka, Qdrant, PostgreSQL and S3."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    ByteSize,
    Field,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)

from edgewise_services.runtime.sections import Duration, Prefix, Section, Size, UserPath, check_pair


class KafkaSettings(Section):
    servers: str = "127.0.0.1:9092"
    prefix: Prefix = "edgewise"
    partitions: PositiveInt = 6
    replicas: PositiveInt | None = None
    retention: Duration = 3_600
    partition_size: Annotated[Size, Field(ge=8 << 20)] = ByteSize(128 << 20)
    max_lag: PositiveInt = 500
    max_live_lag: PositiveInt = 64
    session_timeout: Duration = 10
    tls: bool = False
    tls_ca: UserPath | None = None
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    username: str | None = None
    password: SecretStr | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_pair(self, "username", "password")
        check_pair(self, "tls_cert", "tls_key")
        return self


class QdrantSettings(Section):
    url: Annotated[str, Field(pattern=r"^https?://[^/@]+/?$")] | None = None
    key: SecretStr | None = None
    tls_ca: UserPath | None = None
    prefix: Prefix = "edgewise"
    shards: PositiveInt = 1
    replicas: PositiveInt = 1


class PostgresSettings(Section):
    url: str | None = None
    password: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        if not re.fullmatch(r"postgres(ql)?://([^:@/]+@)?[^@]+", url):
            raise ValueError(
                "give postgresql://USER@HOST:PORT/DATABASE, and any password as postgres.password"
            )
        return url


class S3Settings(Section):
    bucket: str | None = None
    prefix: str | None = None
    endpoint: Annotated[str, Field(pattern=r"^https?://[^@]+$")] | None = None
    region: str | None = None
    access_key: str | None = None
    secret_key: SecretStr | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_pair(self, "access_key", "secret_key")
        return self
