"""Drives a real installation: its command, its server and its pages."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode, urljoin

import psutil
import psycopg

from tests import samples
from tests.pages import Page
from tests.services import free_port

ROOT = Path(__file__).resolve().parents[2]


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.environment = os.environ | {"SECONDREAD_HOME": str(self.home)}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command compiles the project again.
        self.server = None
        self.patience = 240
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"

    def use(self, postgres=None, redis=None):
        """The two settings, for servers from `tests.services`. The database is a new one."""
        if postgres:
            self.environment["DATABASE_URL"] = postgres.new_database()
        if redis:
            self.environment["BROKER_URL"] = redis.url
        return self

    def query(self, statement):
        """Rows from its database, whichever that is."""
        url = self.environment.get("DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "secondread.sqlite3", timeout=30)
        with contextlib.closing(connection), connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def attempt(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=self.patience
        )

    def run(self, *arguments):
        result = self.attempt(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def load(self, records):
        (self.folder / "calls.jsonl").write_text(samples.jsonl(records))
        self.run("import", "calls.jsonl", "--corpus", "calls")

    def study(self, name, *options, protocol="pairwise", links=1):
        systems = ",".join(samples.SYSTEMS)
        self.run("study", "create", name, "--corpus", "calls", "--protocol", protocol, "--systems", systems, *options)
        return self.run("study", "invite", name, "--count", links)["links"]

    def start(self, command="serve", *options):
        """Returns the sign-in link."""
        arguments = [*self.program, command, "--port", str(self.port), *options]
        self.server = subprocess.Popen(
            arguments, env=self.environment, cwd=self.folder, stdout=subprocess.PIPE, text=True
        )
        return self.server.stdout.readline().split()[-1]

    def processes(self):
        server = psutil.Process(self.server.pid)
        return [server, *server.children(recursive=True)]

    def running(self, word):
        """Its processes with that argument. Any may end while it is being asked."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [process] * (word in process.cmdline())
        return found

    def stop(self):
        """`kill -9`, for the server and all that it started."""
        if self.server and self.server.poll() is None:
            processes = self.processes()
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.server.communicate()
            eventually(lambda: not any(map(is_running, processes)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Visitor:
    """Uses the plain forms, as a browser with scripts off does."""

    def __init__(self, link):
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
        self.url = link
        self.get()
        self.post()

    def get(self, path=""):
        return self._open(urljoin(self.url, path), None)

    def post(self, **fields):
        return self._open(self.url, urlencode(self.page.fields | fields).encode())

    def _open(self, url, data):
        with self.opener.open(url, data, timeout=60) as response:
            self.page, self.url = Page(response.read().decode(), response.status), response.url
        return self.page
