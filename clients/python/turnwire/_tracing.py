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


def current_trace() -> tuple[str, str]:
    """The W3C `traceparent` and `tracestate`. Both are empty outside a trace."""
    if not is_tracing():
        return "", ""
    carrier: dict[str, str] = {}
    _propagator().inject(carrier)
    return carrier["traceparent"], carrier.get("tracestate", "")


def is_tracing() -> bool:
    trace = sys.modules.get("opentelemetry.trace")
    return trace is not None and trace.get_current_span().get_span_context().is_valid


def turn_span(grant: pb.Grant) -> AbstractContextManager[object]:
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        return nullcontext()
    traced = next((each for each in (grant.message, *grant.results) if each.trace_parent), None)
    carrier = (
        {"traceparent": traced.trace_parent, "tracestate": traced.trace_state} if traced else {}
    )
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
