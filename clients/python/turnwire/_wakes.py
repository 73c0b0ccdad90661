"""Setting a durable timer, for a client and for a turn."""

from datetime import datetime

from turnwire._errors import invalid, too_old
from turnwire._requests import build
from turnwire._times import from_timestamp
from turnwire._wire.wire import Wire
from turnwire_api import v1 as pb


async def set_timer(
    wire: Wire, request: pb.SetTimerRequest, cron: str | None, timezone: str | None
) -> datetime | None:
    """Returns the time of the first tick."""
    if cron == "":  # On the wire, that would remove the timer.
        raise invalid("cron", "cron is empty")
    request.MergeFrom(build(pb.SetTimerRequest, cron=cron, timezone=timezone))
    response = await wire.unary(request, pb.SetTimerResponse)
    if response.HasField("due_at"):
        return from_timestamp(response.due_at)
    if cron:
        raise too_old("cron timers")
    return None
