import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from turnwire import Client, Worker
from turnwire.testing import LocalServer


def remote(**state):
    """A sampled span of another process, with this `tracestate`."""
    flags, entries = trace.TraceFlags(1), trace.TraceState(list(state.items()))
    return trace.use_span(trace.NonRecordingSpan(trace.SpanContext(1, 1, True, flags, entries)))


async def test_a_trace_follows_a_request_across_sessions_projects_and_a_wake(
    turnwire_server, monkeypatch
):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    worker = Worker("agent")

    @worker.on_turn
    async def act(turn):
        if turn.session == "front/lead" and turn.trigger == "request":
            await turn.delegate("agent", "private", name="back/child")
            await turn.yield_()
        if turn.session == "back/child":
            await turn.ask("audit/judge", "private")
        return "private"

    async with worker, Client() as client:
        for name in ("front/lead", "audit/judge"):
            await client.create_session(name, agent="agent")
        with (
            remote(vendor="a", other="b"),
            provider.get_tracer("test").start_as_current_span("caller"),
        ):
            assert (await client.ask("front/lead", "private")).outcome == "ok"
    spans = exporter.get_finished_spans()
    names = {s.context.span_id: s.attributes.get("turnwire.session", s.name) for s in spans}
    edges = [
        (names[s.parent.span_id], names[s.context.span_id], s.attributes["turnwire.trigger"])
        for s in spans
        if s.name != "caller"
    ]
    assert sorted(edges) == [
        ("back/child", "audit/judge", "request"),
        ("caller", "front/lead", "request"),
        ("caller", "front/lead", "result"),
        ("front/lead", "back/child", "request"),
    ]
    assert len({span.context.trace_id for span in spans}) == 1
    assert {span.context.trace_state.to_header() for span in spans} == {"vendor=a,other=b"}
    assert all(span.status.is_ok and "private" not in span.to_json() for span in spans)


async def test_a_long_trace_state_is_cut_between_entries_and_survives_a_restart(tmp_path):
    async with LocalServer(data=tmp_path) as server, server.client() as client:
        await client.create_session("box")
        await client.update_room("room", add=["box"])
        with remote(a="x" * 254, b="y" * 253, c="z"):
            await client.tell("box", "x")
            await client.tell("room", "x")
    async with LocalServer(data=tmp_path) as server, server.client() as client:
        states = [message.trace_state for message in await client.peek("box")]
    assert states == [f"a={'x' * 254},b={'y' * 253}"] * 2


def test_the_manuals_example_exports_a_trace(turnwire_server, monkeypatch):
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    page = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    example = page.split("```python\n")[1].split("```")[0]
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{collector.server_port}"
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{endpoint}/v1/traces")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            subprocess.run([sys.executable, "-c", example], check=True, timeout=60)
        finally:
            collector.shutdown()
    assert sorted(span.name for span in spans) == ["checkout", "turnwire.turn"]
    assert len({span.trace_id for span in spans}) == 1
