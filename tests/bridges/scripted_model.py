"""A model server on loopback that says what a test has lined up.

Steps are lined up by the name of the model. Claude Code, Codex and Gemini CLI each have an API to
themselves, so theirs go by the names `claude`, `codex` and `gemini`.
"""

import json
import threading
import uuid
from collections import defaultdict, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.bridges.model_formats import Answer, Gemini, format_of

# What Gemini CLI wants to hear when it asks which model to use, or who speaks next.
_ROUTING = {
    "complexity_reasoning": "simple",
    "complexity_score": 1,
    "reasoning": "simple",
    "model_choice": "flash",
    "next_speaker": "user",
}


class Use:
    """A step that calls the offered tool of this name, whatever prefix the agent gives it."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


@dataclass
class CutOff:
    """A step whose text ends at the limit of tokens."""

    text: str


@dataclass
class Refuse:
    """A step that answers with an HTTP error."""

    status: int
    message: str = "scripted failure"


def shell(agent, command):
    """The step that has this agent run a command."""
    if agent == "codex":
        # Its sandbox would let the command read, and nothing more.
        escalated = {"sandbox_permissions": "require_escalated", "justification": "x"}
        return Use("exec_command", cmd=command, **escalated)
    tool = {"claude": "Bash", "qwen": "run_shell_command", "gemini": "run_shell_command"}
    return Use(tool.get(agent, "bash"), command=command, description="x")


@dataclass
class Call:
    model: str
    messages: list
    tools: list
    path: str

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
    """A step is text, a `Use`, a `CutOff`, a `Refuse` or its status, or a function of the `Call`
    that returns one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self._steps = defaultdict(deque)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, model, *steps):
        self._steps[model].extend(steps)

    def forget(self, model):
        self._steps[model].clear()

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
        if "count_tokens" in self.path or "countTokens" in self.path:
            return self._send_json(200, {"input_tokens": 10, "totalTokens": 10})
        api = format_of(self.path)
        messages, tools = api.read(request)
        names = [name for _, name in tools]
        step = self.server.answer(Call(api.agent or request["model"], messages, names, self.path))
        step = Refuse(step) if isinstance(step, int) else step
        if isinstance(step, Refuse):
            error = {"type": "invalid_request_error", "message": step.message, "code": step.status}
            return self._send_json(step.status, {"type": "error", "error": error})
        answer = Answer(uuid.uuid4().hex)
        if ":generateContent" in self.path:
            answer.text = json.dumps(_ROUTING)
            return self._send_json(200, next(Gemini.write(answer)))
        if isinstance(step, Use):
            exact = (tool for tool in tools if tool[1] == step.tool)
            prefixed = (tool for tool in tools if tool[1].endswith(f"_{step.tool}"))
            answer.tool = (*next(exact, next(prefixed, (None, step.tool))), step.arguments)
        else:
            answer.cut_off = isinstance(step, CutOff)
            answer.text = step.text if answer.cut_off else step
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api.write(answer):
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"{name}data: {data}\n\n".encode())

    def _send_json(self, status, content):
        data = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
