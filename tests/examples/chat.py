"""The chat example as real processes, and a customer's page that reads its event stream."""

import http.client
import json
import os
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tests.cli.running import PATIENCE, eventually

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "clients/python/examples/chat"
PYTHON = ROOT / ".tools/frameworks/bin/python"
SOURCES = [ROOT / part for part in ("protos", "actors", "services", "clients/python")]
QUIET = {"OTEL_SDK_DISABLED": "true", "PYDANTIC_AI_NO_BANNER": "1"}


class Deployment(ExitStack):
    def __init__(self, server, folder):
        super().__init__()
        self.server, self.folder = server, folder
        self._socket = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = self._socket.getsockname()[1]

    def start_app(self):
        fd = self._socket.fileno()
        flags = ["--fd", str(fd), "--timeout-graceful-shutdown", "1", "--no-access-log"]
        return self._start(["-m", "uvicorn", "app:app", *flags], pass_fds=[fd])

    def start_worker(self, **variables):
        return self._start([Path(__file__).with_name("watched_worker.py")], variables)

    def _start(self, arguments, variables=None, **options):
        env = QUIET | {
            "TURNWIRE_ADDRESS": self.server.address,
            "TURNWIRE_TOKEN": self.server.token,
            "PYTHONPATH": os.pathsep.join(map(str, [EXAMPLE, *SOURCES])),
            "HOME": str(self.folder),
        }
        process = subprocess.Popen(
            [PYTHON, *arguments], cwd=self.folder, env=env | (variables or {}), **options
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def call(self, path, body=None, status=200, headers=None):
        with self.connect() as connection:
            headers = {"content-type": "application/json", **(headers or {})}
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read()
        assert response.status == status, text
        return json.loads(text)

    def send(self, text, chat="ada"):
        return Page(self, self.call(f"/chats/{chat}/messages", {"text": text}, 202)["events"])

    def open_approval(self):
        [approval] = eventually(lambda: self.call("/approvals"))
        return approval

    def approve(self, amount="25.00"):
        approval = self.open_approval()
        self.call(f"/approvals/{approval['id']}", {"approve": True, "amount": amount})
        return approval

    def lines(self, name):
        file = self.folder / name
        return file.read_text().splitlines() if file.exists() else []


class Page:
    """Reads as a browser's EventSource does: after a break, it resumes from the last id."""

    def __init__(self, deployment, path):
        self.events, self.connections = [], 0
        self._deployment, self._path = deployment, path
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def named(self, name):
        return [event for event in self.events if event["event"] == name]

    def reply(self):
        self._reader.join(PATIENCE)
        [reply] = self.named("reply")
        return reply

    def shown(self):
        """The text and the tools on the page, less what was retracted."""
        dropped = {(each["turn"], step) for each in self.named("retract") for step in each["steps"]}
        return "".join(
            each["text"] if each["event"] == "text" else f"[{each['name']}] "
            for each in self.events
            if each["event"] in ("text", "tool") and (each["turn"], each["step"]) not in dropped
        )

    def _read(self):
        while not self.named("reply") and self.connections < 20:
            self.connections += 1
            headers = {"last-event-id": self.events[-1]["id"]} if self.events else {}
            with suppress(OSError, http.client.HTTPException), self._deployment.connect() as http_:
                http_.request("GET", self._path, headers=headers)
                fields = {}
                for line in http_.getresponse():
                    name, _, value = line.decode().rstrip("\n").partition(": ")
                    if name:
                        fields[name] = value
                    elif "data" in fields:
                        self.events.append(json.loads(fields.pop("data")) | fields)
                        fields = {}
