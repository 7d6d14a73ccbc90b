"""A real PostgreSQL server on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from deploy.processes import Process, free_port
from tests.programs import require_program

USER, PASSWORD = "edgewise", "a-password-for-postgres"


class Postgres(Process):
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        programs = self._programs = Path(debian[-1] if debian else require_program("initdb")).parent
        # It refuses to run as root, and nobody else may enter pytest's own folders.
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
        (self._folder / "password").write_text(PASSWORD)
        if as_user:
            os.chown(self._folder, 65534, 65534)
        data, self._port = self._folder / "data", free_port()
        login = ["--username", USER, "--pwfile", self._folder / "password", "--auth", "scram-sha-256"]
        initdb = [*as_user, programs / "initdb", "--no-sync", "--encoding", "UTF8", *login, data]
        subprocess.run(initdb, check=True, capture_output=True, cwd="/")
        options = ["-D", str(data), "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        super().__init__([*as_user, str(programs / "postgres"), *options], self._folder / "postgres.log")

    def new_database(self, name=None):
        """Its URL, without the password."""
        name = name or f"test{secrets.token_hex(4)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://{USER}@127.0.0.1:{self._port}/{name}"

    def copy(self, url):
        """The URL of a new database that is restored from a dump of the one at `url`."""
        options, copy = {"check": True, "env": {"PGPASSWORD": PASSWORD}}, self.new_database()
        dump = subprocess.run([self._programs / "pg_dump", "-Fc", url], stdout=subprocess.PIPE, **options)
        subprocess.run([self._programs / "pg_restore", "--dbname", copy], input=dump.stdout, **options)
        return copy

    def start(self):
        super().start()
        self.wait_until(self._answers)

    def shut_down(self):
        """At once, without waiting for its clients."""
        os.kill(self.pid, signal.SIGINT)
        self.stop()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.shut_down()
        shutil.rmtree(self._folder)

    def _connect(self):
        address = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self._port}/postgres"
        return psycopg.connect(address, autocommit=True)

    def _answers(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True
