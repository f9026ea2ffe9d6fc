"""Throw-away PostgreSQL and Redis servers, from Debian's packages, on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest
import redis as redis_client

# `make test-services` sets it. The test database and every `site` then use the two servers.
IN_USE = bool(os.environ.get("TEST_SERVICES"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Server:
    """`kill` then `start` brings it back at the same address."""

    def __init__(self):
        self.port, self.password, self.process = free_port(), secrets.token_hex(8), None
        # Not under pytest's folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="secondread-service-"))

    def launch(self, command, refusal, **options):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, **options)
        deadline = time.monotonic() + 60
        while True:
            with suppress(refusal):
                return self.ping()
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)

    def kill(self):
        if self.process:
            self.process.send_signal(self.FATAL)
            self.process.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)


class Postgres(Server):
    """It sorts text as a usual installation does, and the app's role is no superuser. It never syncs to disk."""

    FATAL = signal.SIGQUIT  # Its own crash, which takes its other processes too.
    USER = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def start(self):
        new = not (self.folder / "data").exists()
        if new:
            self.create()
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", "fsync": "off"}
        settings["autovacuum"] = "off"  # Tests commit nothing, so it would have queries planned for empty tables.
        command = [program("postgres"), "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]
        self.launch(command, psycopg.OperationalError, user=self.USER)
        if new:
            self.execute(f"CREATE ROLE secondread LOGIN CREATEDB PASSWORD '{self.password}'")

    def create(self):
        command = [program("initdb"), "data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256"]
        command += ["--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        (self.folder / "password").write_text(self.password)
        if self.USER:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.USER)
        subprocess.run(command, cwd=self.folder, user=self.USER, check=True, stdout=subprocess.DEVNULL)

    def ping(self):
        self.execute("SELECT 1")

    def execute(self, statement):
        with psycopg.connect(self.url("postgres", user="postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def url(self, database, user="secondread"):
        return f"postgres://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Returns its DATABASE_URL."""
        name = f"site_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} OWNER secondread")
        return self.url(name)


class Redis(Server):
    """It keeps nothing on disk, so `kill` loses every queued message."""

    FATAL = signal.SIGKILL

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password, "--save", ""]
        self.launch([program("redis-server"), *options], redis_client.ConnectionError)

    def ping(self):
        with redis_client.Redis.from_url(self.url) as client:
            client.ping()


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        server.start()
        yield server


@pytest.fixture
def redis():
    with closing(Redis()) as server:
        server.start()
        yield server
