"""Compares turnwire.toml with what was last accepted, and tells what would let an agent do more."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from turnwire.bridges.config import AgentConfig
from turnwire.bridges.rules import Rule
from turnwire.gateway.config import is_loopback

_COMPARED_APART = ("permissions", "ceiling", "allow", "deny")
_HARMLESS = (
    "model",
    "project",
    "sessions",
    "capacity",
    "idle_seconds",
    "start_seconds",
    "continuation",
)
# The other keys choose the program, and so whether it asks for anything at all.
_LAUNCH = [
    key
    for key in AgentConfig.model_fields
    if key not in (*_COMPARED_APART, *_HARMLESS, "workspace")
]
# Each entry of these sends mail or events to another machine, or lets one in.
_OUTWARD_TABLES = ("links", "webhooks", "a2a")
_SECRETS = ("env", "token", "store")


@dataclass(frozen=True, slots=True)
class Change:
    key: str
    text: str
    wider: bool = False


@dataclass(frozen=True, slots=True)
class AgentChanges:
    changes: list[Change]
    # The new table with nothing wider than the old. None if no part of it can be run.
    narrowed: AgentConfig | None


def compare_agent(name: str, new: AgentConfig, accepted: Mapping[str, AgentConfig]) -> AgentChanges:
    if old := accepted.get(name):
        return _compare(f"agents.{name}", old, new)
    # A new agent is harmless if it is a bare preset, or starts as an accepted one does.
    launch = _launch(new)
    bare = _launch(AgentConfig.model_construct(preset=new.preset, worktree=new.folder))
    is_known = launch in [bare, *map(_launch, accepted.values())]
    stated = {key: launch[key] for key in launch if launch[key] != bare[key] or key == "preset"}
    shown = ", ".join(f"{key} = {_shown(key, value)}" for key, value in stated.items() if value)
    blank = new.model_copy(update={"permissions": (), "ceiling": None, "allow": ()})
    rest = _compare(f"agents.{name}", blank, new)
    added = Change(f"agents.{name}", f"added, with {shown}", wider=not is_known)
    return AgentChanges([added, *rest.changes], rest.narrowed if is_known else None)


def compare_others(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Change]:
    """The tables of the server and the gateway."""
    before, after = dict(_flat(old)), dict(_flat(new))
    for path in sorted(before.keys() | after.keys()):
        was, now = before.get(path), after.get(path)
        if was != now:
            text = f"{_shown(path[-1], was)} -> {_shown(path[-1], now)}"
            is_gone = len(path) > 1 and not any(other[:2] == path[:2] for other in after)
            wider = not is_gone if path[0] in _OUTWARD_TABLES else _opens_up(path, now)
            yield Change(".".join(path), text, wider)


def _compare(table: str, old: AgentConfig, new: AgentConfig) -> AgentChanges:
    changes: list[Change] = []
    kept: dict[str, object] = {}

    def note(key: str, verb: str, items: Iterable[str], *, wider: bool) -> None:
        if items := list(items):
            changes.append(Change(f"{table}.{key}", f"{verb} {_shown(key, items)}", wider))

    for key in AgentConfig.model_fields:
        was, now = getattr(old, key), getattr(new, key)
        if was != now and key not in _COMPARED_APART:
            wider = key in _LAUNCH or (key, was) == ("workspace", "branch")
            text = f"{_shown(key, was)} -> {_shown(key, now)}"
            if key == "env":
                names = sorted(name for name in {*was, *now} if was.get(name) != now.get(name))
                text = f"changes {', '.join(names)}"
            changes.append(Change(f"{table}.{key}", text, wider))
            if wider:  # A program goes with its own arguments and environment.
                kept |= _launch(old) if key in _LAUNCH else {key: was}

    kinds = {"permissions": (old.permissions, new.permissions)}
    if old.ceiling is not None or new.ceiling is not None:
        kinds["ceiling"] = (old.children_ceiling, new.children_ceiling)
    for key, (had, has) in kinds.items():
        note(key, "gains", (kind for kind in has if kind not in had), wider=True)
        note(key, "loses", (kind for kind in had if kind not in has), wider=False)
        kept[key] = tuple(kind for kind in has if kind in had)
    if old.ceiling is not None and new.ceiling is None:
        changes.append(Change(f"{table}.ceiling", "removed", wider=True))

    within_old, beyond_old = _split_by(old.allow, new.allow)
    note("allow", "gains", beyond_old, wider=True)
    note("allow", "gains", (rule for rule in within_old if rule not in old.allow), wider=False)
    note("allow", "loses", (rule for rule in old.allow if rule not in new.allow), wider=False)
    kept["allow"] = tuple(dict.fromkeys(within_old + _split_by(new.allow, old.allow)[0]))

    still_denied, let_through = _split_by(new.deny, old.deny)
    note("deny", "gains", (rule for rule in new.deny if rule not in old.deny), wider=False)
    note("deny", "loses", (rule for rule in still_denied if rule not in new.deny), wider=False)
    note("deny", "loses", let_through, wider=True)
    kept["deny"] = (*new.deny, *let_through)
    return AgentChanges(changes, new.model_copy(update=kept))


def _split_by(broad: Iterable[str], rules: Iterable[str]) -> tuple[list[str], list[str]]:
    """The rules that one of `broad` covers, and the others."""
    covering = [Rule.parse(text) for text in broad]
    covered: list[str] = []
    others: list[str] = []
    for rule in map(Rule.parse, rules):
        (covered if any(each.covers(rule) for each in covering) else others).append(rule.text)
    return covered, others


def _launch(config: AgentConfig) -> dict[str, Any]:
    return {key: getattr(config, key) for key in _LAUNCH}


def _opens_up(path: tuple[str, ...], now: object) -> bool:
    match path:
        case ("server", "auth"):
            return now not in (None, True)
        case ("server", "insecure") | ("server", "store") | ("gateway", "url"):
            return bool(now)
        case ("server", "tls_client_ca") | ("server", "tls_ca"):
            return True
        case (_, "listen") | ("server", "metrics"):
            return bool(now) and not is_loopback(str(now).rpartition(":")[0].strip("[]"))
    return False


def _flat(
    table: Mapping[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, (*path, key))
        else:
            yield (*path, key), value


def _shown(key: str, value: object) -> str:
    if value is None:
        return "unset"
    if key == "env" and isinstance(value, dict):
        return f"({', '.join(value)})"
    return "(hidden)" if key in _SECRETS else json.dumps(value, ensure_ascii=False, default=str)
