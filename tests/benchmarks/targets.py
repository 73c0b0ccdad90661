"""What each figure is compared with, and what it has to reach."""

import math
from dataclasses import dataclass
from functools import partial

MEMORY_MB = 300
FIRST_VIEW_MS = 1000
STALL_MS, STALLS_MEMORY_MB = 50, 400
STORES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    value: float
    versus: str
    base: float
    least: float = 0
    most: float = math.inf

    @property
    def ratio(self):
        return self.value / self.base

    @property
    def has_target(self):
        return self.least > 0 or self.most < math.inf

    @property
    def met(self):
        return self.least <= self.ratio <= self.most

    @property
    def target(self):
        return f"at least {self.least:g}" if self.least else f"at most {self.most:g}"


def rows(results):
    """The rows of those benchmarks that have results."""
    return [
        row
        for name, rows_of in ROWS.items()
        if name in results.benchmarks
        for row in rows_of(partial(results.median, name), results)
    ]


def _agents(of, results):
    work, p99 = "Agent turns in 200 conversations", "An agent turn, p99"
    for peer in "Restate", "Rivet":
        yield Row(work, "/s", of("turnwire"), peer, of(peer.lower()), least=2)
        yield Row(p99, " ms", of("turnwire p99"), peer, of(f"{peer.lower()} p99"), most=1)


def _mailboxes(of, results):
    redis = results.best_redis()
    row = partial(Row, "256-byte messages to 100 mailboxes", "/s", of("turnwire"))
    versus = f"Redis Streams, pipelines of {redis.split()[1]}"
    yield row(versus, of(redis), least=1.5)
    yield row("NATS JetStream, not synced", of("jetstream"))
    work = "256-byte messages, with a task for each acknowledgement"
    yield Row(work, "/s", of("singly"), versus, of(redis), least=1)
    yield Row("256-byte messages, in TypeScript", "/s", of("typescript"), versus, of(redis))
    work = "Draining a backlog of 100,000"
    yield Row(work, "/s", of("drain"), "Redis Streams", of("drain of redis"), least=0.5)


def _turns(of, results):
    work = "Whole turns over 100 sessions"
    yield Row(work, "/s", of("turnwire"), "AutoGen, not durable", of("autogen"), least=2)
    if "released" in results.benchmarks["turns"]["samples"]:
        yield Row(work, "/s", of("turnwire"), "release 0.1.0", of("released"))
        yield Row(
            "Server CPU for a turn",
            " µs",
            of("turnwire CPU"),
            "release 0.1.0",
            of("released CPU"),
            most=1.05,
        )


def _ask(of, results):
    yield Row("One `ask` at a time, p50", " ms", of("turnwire"), "Restate", of("restate"), most=0.5)


def _answers(of, results):
    work = "An answer behind 100,000 queued messages, p50"
    yield Row(work, " ms", of("queued p50"), "the idle p50", of("idle p50"), most=1.5)
    for flood, source in ("flood", "another process"), ("own flood", "the answering client"):
        work = f"An answer in a flood of {of(f'{flood} rate'):,.0f}/s from {source}, p99"
        yield Row(work, " ms", of(f"{flood} p99"), "the idle p99", of("idle p99"), most=10)


def _sessions(of, results):
    work = "Messages to 1,000 mailboxes"
    yield Row(work, "/s", of("many"), "100 mailboxes", of("few"), least=0.8)


def _million(of, results):
    for kind in "backlog", "history":
        work, large = f"Messages with a {kind} of 1,000,000", of(f"large {kind}")
        yield Row(work, "/s", large, f"a {kind} of 100,000", of(f"small {kind}"), least=0.8)
    work = "Start-up with 1,000,000 finished messages"
    yield Row(work, " ms", of("large start"), "an empty start", of("empty start"), most=2)
    yield _memory("a backlog of 1,000,000", of("backlog memory"))


def _idle(of, results):
    yield _memory("100,000 idle sessions", of("memory"))


def _stalls(of, results):
    for store, name in STORES.items():
        work = f"The longest stall of an answer by any call or job, on {name}"
        yield Row(work, " ms", of(f"{store} stall"), "the budget", STALL_MS, most=1)
        work = f"Calls, bursts and jobs that stall none by over {STALL_MS} ms, on {name}"
        yield Row(work, "", of(f"{store} within"), "all of them", of(f"{store} runs"), least=1)
        work, kept = (
            f"Leases kept meanwhile, on {name}",
            of(f"{store} leases") - of(f"{store} lost"),
        )
        yield Row(work, "", kept, "all of them", of(f"{store} leases"), least=1)
        work = f"Peak memory meanwhile, on {name}"
        yield Row(work, " MB", of(f"{store} memory"), "the budget", STALLS_MEMORY_MB, most=1)


def _watchers(of, results):
    work = "Whole turns beside 1,000 watchers of idle sessions"
    yield Row(work, "/s", of("watched"), "no watchers", of("unwatched"), least=0.9)


def _transcripts(of, results):
    work = f"Server cores for 200 watched streams of 50 pieces a second ({of('pieces'):,.0f}/s)"
    yield Row(work, "", of("cores"), "half a core", 0.5, most=1)
    if "released cores" in results.benchmarks["transcripts"]["samples"]:
        yield Row(work, "", of("cores"), "20 streams on release 0.1.0", of("released cores"))
    work = "Server CPU for a page of a transcript of 200,000 entries"
    yield Row(work, " ms", of("long page"), "one of 20,000", of("short page"), most=1.1)


def _console(of, results):
    views = {"sessions": "5,000 sessions", "transcript": "a transcript of 50,000 entries"}
    for figure, what in views.items():
        work = f"The console's first view of {what}"
        yield Row(work, " ms", of(figure), "the budget", FIRST_VIEW_MS, most=1)


def _memory(state, megabytes):
    return Row(f"Resident memory with {state}", " MB", megabytes, "the budget", MEMORY_MB, most=1)


ROWS = {
    "agents": _agents,
    "mailboxes": _mailboxes,
    "turns": _turns,
    "ask": _ask,
    "answers": _answers,
    "sessions": _sessions,
    "million": _million,
    "idle": _idle,
    "stalls": _stalls,
    "watchers": _watchers,
    "transcripts": _transcripts,
    "console": _console,
}
