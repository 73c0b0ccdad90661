"""When a cron expression next ticks. Actors may read no files, and time zones are files."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from turnwire_actors import invalid, quoted

_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * sun",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# The folder of zones has other files too, such as `localtime`, which differs between nodes.
_ZONE = re.compile(r"[A-Z][\w+-]*(/[A-Z][\w+-]*){0,2}", re.ASCII)


def next_tick(cron: str, timezone: str, after: float) -> float:
    """The Unix time of the first tick later than `after`. It refuses if there is none."""
    start = datetime.fromtimestamp(after, _zone(timezone))
    try:
        for tick in CronSim(_NAMES.get(cron.strip().lower(), cron), start):
            # In the second pass of a repeated hour, a fixed time is given as it was in the first.
            if tick.timestamp() > after:
                return tick.timestamp()
    except (CronSimError, ValueError) as error:
        hint = "write minute, hour, day of month, month and day of week, as in `30 9 * * mon-fri`"
        raise invalid("cron", f"{quoted(cron)} is not valid ({error}): {hint}") from None
    raise invalid("cron", f"{quoted(cron)} has no tick in the next 50 years")


def _zone(name: str) -> tzinfo:
    if not name:
        return UTC
    try:
        if _ZONE.fullmatch(name):
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise invalid("timezone", f"{quoted(name)} is not an IANA time zone, such as Europe/Paris")
