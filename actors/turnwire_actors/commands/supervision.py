"""Activating supervision, and setting timers."""

from google.protobuf.duration_pb2 import Duration

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import denied, invalid
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.supervisor import batches, timers
from turnwire_actors.views.sessions import session_view
from turnwire_api import v1 as pb


def supervise(
    project: Project, caller: Caller, request: pb.SuperviseRequest
) -> pb.SuperviseResponse:
    own = caller.name if caller.is_turn else ""
    parent = lookups.session(project, request.session or own, archived=True)
    new = _woken(project, caller, request.supervisor or own or parent.name, "supervisor")
    if request.HasField("generation"):
        lookups.check_generation(new, request.generation)
    heartbeat = _interval(project, request.heartbeat) if request.HasField("heartbeat") else 0.0
    batches.supervise(
        project, parent, new, cancel_on_failure=request.cancel_on_failure, heartbeat=heartbeat
    )
    return pb.SuperviseResponse(session=session_view(project, parent))


def set_timer(project: Project, caller: Caller, request: pb.SetTimerRequest) -> pb.SetTimerResponse:
    own = caller.name if caller.is_turn else ""
    seat, limits = _woken(project, caller, request.session or own, "session"), project.limits
    if request.HasField("generation"):
        lookups.check_generation(seat, request.generation)
    name = arguments.name(limits, request.name, "name")
    text = arguments.text(limits, request.text, "text")
    interval = _interval(project, request.interval) if request.HasField("interval") else 0.0
    delay = arguments.seconds(request.delay, "delay") if request.HasField("delay") else interval
    if delay:
        count = len({*seat.supervision.timers, name})
        limits.check("session_timers", count, f"the timers of {seat.name}")
    timers.set_timer(project, seat, name, delay, interval, text)
    return pb.SetTimerResponse()


def _woken(project: Project, caller: Caller, name: str, field: str) -> Seat:
    lookups.check_reader(project, caller)
    seat = lookups.session(project, name, field)
    if caller.is_turn and seat.name != caller.name:
        raise denied(f"a turn of {caller.name} cannot arrange wakes for {seat.name}")
    if not seat.session.agent:
        raise invalid(field, f"{seat.name} is a plain mailbox, and cannot be woken")
    return seat


def _interval(project: Project, value: Duration) -> float:
    seconds = arguments.seconds(value, "interval")
    if seconds < project.limits.min_interval_seconds:
        raise project.limits.exceeded("min_interval_seconds", f"the interval is {seconds:g} s")
    return seconds
