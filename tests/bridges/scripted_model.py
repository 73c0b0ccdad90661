"""An OpenAI-compatible model server on loopback that says what a test has lined up."""

import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Use:
    """A step that calls the offered tool of this name, whatever prefix the agent gives it."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


@dataclass
class Call:
    model: str
    messages: list
    tools: list

    def said_by(self, *roles):
        texts = []
        for message in self.messages:
            if message["role"] in roles:
                content = message.get("content") or ""
                parts = [{"text": content}] if isinstance(content, str) else content
                texts.append("\n".join(part.get("text", "") for part in parts))
        return texts

    @property
    def prompt(self):
        return self.said_by("user")[-1]

    @property
    def tool_result(self):
        return self.said_by("tool")[-1]


class ScriptedModel(ThreadingHTTPServer):
    """A step is text, a `Use`, an HTTP status, or a function of the `Call` that returns one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self._steps = defaultdict(deque)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, model, *steps):
        self._steps[model].extend(steps)

    def work(self, model):
        """Leave out calls without tools, which agents make for titles and summaries."""
        return [call for call in self.calls if call.model == model and call.tools]

    def answer(self, call):
        self.calls.append(call)
        if not call.tools:
            return "A title"
        steps = self._steps[call.model]
        step = steps.popleft() if steps else "The script has run out."
        return step(call) if callable(step) else step

    def handle_error(self, request, client_address):
        pass  # Agents are killed in mid-call.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        tools = [tool["function"]["name"] for tool in request.get("tools", [])]
        step = self.server.answer(Call(request["model"], request["messages"], tools))
        if isinstance(step, int):
            self.send_error(step, "scripted failure")
            return
        if isinstance(step, Use):
            name = next((tool for tool in tools if tool.endswith(f"_{step.tool}")), step.tool)
            function = {"name": name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": f"call_{len(self.server.calls)}", "type": "function"}
            deltas, finish = [{"tool_calls": [{**call, "function": function}]}], "tool_calls"
        else:
            half = len(step) // 2
            deltas, finish = [{"content": step[:half]}, {"content": step[half:]}], "stop"
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        choices = [{"delta": {"role": "assistant", **delta}} for delta in deltas]
        for choice in [*choices, {"delta": {}, "finish_reason": finish}]:
            chunk = {
                "id": f"completion_{len(self.server.calls)}",
                "object": "chat.completion.chunk",
                "model": request["model"],
                "choices": [{"index": 0, **choice}],
            }
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
