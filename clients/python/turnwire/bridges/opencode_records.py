"""Reads what opencode knows of a prompt and leaves out of ACP.

Its response counts the tokens of the last model call alone, and says `end_turn` of an answer that
was cut off. Its database has the truth about both. If that cannot be read, the response stands.
"""

import json
import logging
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from turnwire import Usage

_log = logging.getLogger(__name__)
_STOP_REASONS = {"length": "max_tokens", "content-filter": "refusal"}
_MESSAGES = """
    select session_id, data from message
    where session_id in (select id from session where :id in (id, parent_id))
    and time_created >= :since order by time_created
"""


@dataclass(frozen=True, slots=True)
class Records:
    usage: Usage
    # As ACP would name it, if the answer is unfinished.
    stop_reason: str | None


def read_records(env: Mapping[str, str], conversation: str, since: float) -> Records | None:
    data = Path(env.get("XDG_DATA_HOME") or Path(env.get("HOME", ""), ".local/share"))
    try:
        uri = f"{(data / 'opencode/opencode.db').as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            rows = database.execute(_MESSAGES, {"id": conversation, "since": int(since * 1000)})
            messages = [(session, json.loads(message)) for session, message in rows]
        calls = [(session, message) for session, message in messages if "tokens" in message]
        tokens = [message["tokens"] for _, message in calls]
        usage = Usage(
            sum(each["input"] for each in tokens),
            sum(each["output"] + each["reasoning"] for each in tokens),
            sum(each["cache"]["read"] for each in tokens),
            sum(each["cache"]["write"] for each in tokens),
            sum(message["cost"] for _, message in calls),
        )
        finishes = [message.get("finish") for session, message in calls if session == conversation]
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        _log.warning("opencode's database cannot be read, so tokens may be missed: %s", error)
        return None
    return Records(usage, _STOP_REASONS.get(finishes[-1])) if finishes else None
