"""Carries OpenTelemetry traces through messages, in a process that has imported it."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from turnwire_api import v1 as pb


@cache
def _propagator() -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()


def current_trace_parent() -> str:
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None or not trace.get_current_span().get_span_context().is_valid:
        return ""
    carrier: dict[str, str] = {}
    _propagator().inject(carrier)
    return carrier["traceparent"]


def turn_span(grant: pb.Grant) -> AbstractContextManager[object]:
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        return nullcontext()
    parents = (message.trace_parent for message in (grant.message, *grant.results))
    carrier = {"traceparent": next(filter(None, parents), "")}
    trigger = pb.Trigger.Name(grant.turn.trigger).removeprefix("TRIGGER_").lower()
    span: AbstractContextManager[object] = trace.get_tracer("turnwire").start_as_current_span(
        "turnwire.turn",
        context=_propagator().extract(carrier),
        kind=trace.SpanKind.CONSUMER,
        attributes={
            "turnwire.session": grant.turn.session,
            "turnwire.turn_id": grant.turn.id,
            "turnwire.message_id": grant.turn.message_id,
            "turnwire.trigger": trigger,
            "turnwire.attempt": grant.turn.attempt,
        },
    )
    return span
