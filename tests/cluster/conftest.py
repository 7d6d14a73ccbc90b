import subprocess
from types import SimpleNamespace

import pytest

from deploy.broker import Broker
from deploy.processes import free_port
from tests.cluster.tools import KAFKA_USERS, require_java
from tests.programs import require_program


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("tls")
    path, key, both = folder / "cert.pem", folder / "key.pem", folder / "both.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=edgewise -addext subjectAltName=IP:127.0.0.1"
    command = [require_program("openssl"), *options.split(), "-out", path, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    both.write_text(key.read_text() + path.read_text())
    return SimpleNamespace(path=path, key=key, both=both)


@pytest.fixture(scope="package")
def broker(tmp_path_factory, certificate):
    """Its `secure_address` wants TLS with a client certificate, and SASL."""
    require_java()
    secure_port = free_port()
    properties = {
        "log.initial.task.delay.ms": 0,
        "log.retention.check.interval.ms": 500,
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificate.both,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate.path,
    }
    broker = Broker(
        tmp_path_factory.mktemp("kafka"), None, properties, {"SASL_SSL": secure_port}, KAFKA_USERS
    )
    broker.secure_address = f"127.0.0.1:{secure_port}"
    try:
        broker.start()
        broker.wait_until_ready()
        yield broker
    finally:
        broker.kill()
