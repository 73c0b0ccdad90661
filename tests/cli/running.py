"""Runs the command as a user would: in a process of its own, or on a terminal."""

import os
import pty
import select
import subprocess
import sys
import time
from contextlib import contextmanager

TURNWIRE = [sys.executable, "-m", "turnwire.cli"]
PATIENCE = 60
HOSTILE = "[bold]ls[/] \x1b[2J\x1b]0;title\x07\r\x9b1A \u202egnp.exe\u2066 \x08\x7f"
HOSTILE_SHOWN = r"[bold]ls[/] \x1b[2J\x1b]0;title\x07\r\x9b1A \u202egnp.exe\u2066 \x08\x7f"


@contextmanager
def process(*command, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes | options) as started:
        try:
            yield started
        finally:
            started.kill()


def eventually(look):
    give_up = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return found


def is_harmless(text):
    return text.replace("\n", "").isprintable()


class Terminal:
    def __init__(self, keyboard, started):
        self.keyboard = keyboard
        self.process = started
        self.screen = b""
        self._seen = 0

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, text):
        while (at := self.screen.find(text.encode(), self._seen)) < 0:
            assert select.select([self.keyboard], [], [], PATIENCE)[0], (text, self.screen)
            try:
                self.screen += os.read(self.keyboard, 65536)
            except OSError:
                raise AssertionError((text, self.screen)) from None
        self._seen = at + len(text.encode())


@contextmanager
def terminal(*arguments, typed_ahead=""):
    keyboard, device = pty.openpty()
    os.write(keyboard, typed_ahead.encode())
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "40"}
    try:
        with process(*TURNWIRE, *arguments, env=env, **streams) as started:
            os.close(device)
            yield Terminal(keyboard, started)
    finally:
        os.close(keyboard)
