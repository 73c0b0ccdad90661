"""A kill spares the page cache, so only the order of system calls shows what a power cut would."""

import asyncio
import math
import re
import time
from typing import NamedTuple

import pytest

from tests.endurance.readings import PATIENCE_SECONDS
from tests.processes import ServerProcess

pytestmark = pytest.mark.programs

SYNCS = "fsync,fdatasync"
SLOW_DISK = ["-e", f"inject={SYNCS}:delay_enter=30ms"]
# SQLite's usual setting with a write-ahead log. It syncs only at checkpoints, which are off.
LAZY_SYNC = """
import sqlite3

def connect(*arguments, connect=sqlite3.connect, **options):
    connection = connect(*arguments, **options)
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")
    fixed = ("synchronous", "wal_autocheckpoint")
    connection.set_authorizer(lambda _, name, *__: sqlite3.SQLITE_IGNORE * (name in fixed))
    return connection

sqlite3.connect = connect
"""
# Left to itself, the store chooses a commit's thread by how fast this machine is at the moment.
FAST_DISK = """
from turnwire_services.store import sqlite

sqlite._SLOW_COMMIT_SECONDS, sqlite._BUSY_GAP_SECONDS = float("inf"), 0
"""


class SystemCall(NamedTuple):
    """`began` and `ended` are lines of the trace."""

    thread: int
    name: str
    file: bytes
    data: bytes
    began: int
    ended: int


def unescape(text):
    return bytes.fromhex(text.replace("\\x", ""))


def parse(trace):
    """The calls that succeeded. One that overlaps another thread's takes two lines."""
    unfinished = {}
    for ended, line in enumerate(trace.splitlines()):
        thread, text = line.split(maxsplit=1)
        if text.endswith("<unfinished ...>"):
            unfinished[thread] = ended, text
            continue
        began, start = unfinished.pop(thread) if text.startswith("<...") else (ended, "")
        if call := re.match(r"(\w+)\(\d+<(.*?)>(.*)\) += \d", start + text):
            data = unescape("".join(re.findall(r'"(.*?)"', call[3])))
            yield SystemCall(int(thread), call[1], unescape(call[2]), data, began, ended)


async def converse(server):
    """Returns each message's text by id: of tells, requests and replies, sent side by side."""
    texts = {}

    async def talk(client, number):
        for step in range(8):
            note, question = f"<note {number} {step}>", f"<question {number} {step}>"
            texts[(await client.tell("box", note, request_id=f"{number}-{step}")).id] = note
            express = f"<express {number} {step}>"
            texts[(await client.tell("served", express)).id] = express
            request = await client.request("bot", question)
            reply = await client.wait(request)
            texts.update({request.id: question, reply.id: reply.text})

    worker = server.worker("agent")
    worker.on_turn(lambda turn: turn.text.upper())
    async with worker, server.client() as client:
        await client.create_session("box")
        await client.create_session("bot", agent="agent")
        await client.create_session("served")
        await client.tell("served", "hello")
        async with client.receive("served", renew=True) as feed:
            await anext(feed)
            await asyncio.gather(*(talk(client, number) for number in range(4)))
    return texts


def trace(folder, *options):
    """Returns the messages that left too early, and the threads of the syncs that covered any."""
    output = folder / "trace"
    strace = ["strace", "-D", "-f", "--seccomp-bpf", "-y", "-xx", "-s", "1000000", "-o", output]
    strace += ["-e", f"trace=pwrite64,write,writev,sendmsg,sendto,{SYNCS}", *options]
    with ServerProcess(folder, wrapper=strace) as server:
        texts = asyncio.run(converse(server))
        assert server.stop() == 0
    main, deadline = server.process.pid, time.monotonic() + PATIENCE_SECONDS
    while not re.search(rf"^{main} +\+\+\+ exited", output.read_text(), re.MULTILINE):
        assert time.monotonic() < deadline, "strace did not finish"
        time.sleep(0.05)

    calls = sorted(parse(output.read_text()), key=lambda call: call.began)
    log = [call for call in calls if call.file.endswith(b"turnwire.db-wal")]
    sent = [call for call in calls if call.file.startswith(b"socket:")]
    early, threads = [], set()
    for id, text in texts.items():
        # A receipt has the id, after its length. A delivery has the text too.
        signs = (bytes([len(id)]) + id.encode(), text.encode())
        left = next(call for call in sent if any(sign in call.data for sign in signs))
        written = next(call for call in log if text.encode() in call.data)
        sync = next((c for c in log if c.name in SYNCS and c.began > written.ended), None)
        if left.began < (sync.ended if sync else math.inf):
            early.append(id)
        else:
            threads.add("inline" if sync.thread == main else "thread")
    assert len(texts) == 128
    return early, threads


def trace_after(code, folder):
    """As `trace`, of a server that runs this code first."""
    (folder / "sitecustomize.py").write_text(code)
    return trace(folder, "-E", f"PYTHONPATH={folder}")


def test_nothing_leaves_before_its_fsync(tmp_path):
    early, _ = trace(tmp_path)
    assert early == []


def test_nothing_leaves_before_its_fsync_when_a_fast_disk_keeps_commits_on_the_loop(tmp_path):
    early, threads = trace_after(FAST_DISK, tmp_path)
    assert early == []
    assert "inline" in threads


def test_nothing_leaves_before_its_fsync_when_a_slow_disk_moves_commits_to_a_thread(tmp_path):
    early, threads = trace(tmp_path, *SLOW_DISK)
    assert early == []
    assert "thread" in threads


def test_the_trace_exposes_a_store_that_syncs_lazily(tmp_path):
    early, _ = trace_after(LAZY_SYNC, tmp_path)
    assert len(early) == 128
