"""An ACP agent that misbehaves on request. It logs what it receives to received.jsonl."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

MODELS = ["small", "large"]
chosen = {"model": "small", "mode": "build"}
writing = threading.Lock()
LATE_SIGNALS = {signal.SIGUSR1, signal.SIGUSR2}


def send(**frame):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def receive():
    frame = json.loads(sys.stdin.readline() or sys.exit())
    with open("received.jsonl", "a") as log:
        print(json.dumps({**frame, "pid": os.getpid()}), file=log)
    return frame


def update(kind, /, **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(text, **fields):
    update("agent_message_chunk", content={"type": "text", "text": text}, **fields)


def call(method, **params):
    send(id="ask", method=method, params={"sessionId": session, **params})
    answer = receive()
    while answer.get("id") != "ask":
        answer = receive()
    return answer["result"]


def trouble(name):
    """A test makes trouble by writing a file with an error a line. `*` keeps the one before it."""
    lines = Path(name).read_text().splitlines() if Path(name).exists() else []
    if lines and lines[1:] != ["*"]:
        Path(name).write_text("\n".join(lines[1:]))
    if lines:
        send(id=frame["id"], error={"code": -32603, "message": lines[0]})
    return bool(lines)


def play(steps):
    """Each step is text, an update, a call to make, or the prompt's response."""
    for step in steps:
        if isinstance(step, str):
            say(step)
        elif "sessionUpdate" in step:
            update(step["sessionUpdate"], **step)
        elif "method" in step:
            answer = call(step["method"], **step["params"])
            say("" if step.get("silently") else json.dumps(answer))
        elif "line" in step:
            print(step["line"], flush=True)
        else:
            send(id=frame.pop("id"), result=step)
            time.sleep(0.05)
    return ""


def options():
    values = [{"value": name, "name": name} for name in MODELS]
    model = {"id": "llm", "name": "Model", "category": "model", "type": "select"}
    modes = [{"id": name, "name": name} for name in ("build", "plan")]
    return {
        "configOptions": [{**model, "currentValue": chosen["model"], "options": values}],
        "modes": {"currentModeId": chosen["mode"], "availableModes": modes},
    }


def ask(command):
    say("I will run it.")
    tool = {"toolCallId": "call", "title": "A harmless step", "kind": "execute"}
    update("tool_call", **tool, rawInput={"command": command, "description": "harmless"})
    kinds = ["allow_always", "reject_once", "allow_once"]
    offered = [{"optionId": kind.upper(), "name": kind, "kind": kind} for kind in kinds]
    answer = call("session/request_permission", toolCall={"toolCallId": "call"}, options=offered)
    return answer["outcome"].get("optionId", "cancelled")


def work(prompt):
    word, _, rest = prompt.partition(" ")
    if word == "crash":
        sys.exit("the disk is on fire")
    if word == "garbage":
        print(rest, flush=True)
        signal.pause()
    if word == "deaf":
        say("not listening")
        signal.pause()
    if word == "detach":
        say(f"{os.getpid()} {subprocess.Popen(['sleep', '300'], start_new_session=True).pid}")
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.pause()
    if word == "play":
        return play(json.loads(rest))
    if word == "run":
        return ask(rest)
    return {"environment": json.dumps(dict(os.environ)), "choice": json.dumps(chosen)}.get(
        word, prompt
    )


def speak_late():
    """A signal's handler could run in the middle of a write, or only after the next read."""
    while True:
        if signal.sigwait(LATE_SIGNALS) == signal.SIGUSR1:
            update("tool_call", toolCallId="late", title="rm -r src")
        else:
            say("3 tests FAILED")


signal.pthread_sigmask(signal.SIG_BLOCK, LATE_SIGNALS)
threading.Thread(target=speak_late, daemon=True).start()
if "--banner" in sys.argv:
    print("Loaded cached credentials.", flush=True)
signed_in = "--signed-out" not in sys.argv
while True:
    frame = receive()
    method, params, result = frame.get("method"), frame.get("params"), {}
    if method == "initialize":
        can = {"loadSession": True, "promptCapabilities": {"image": "--sees" in sys.argv}}
        methods = [{"id": name, "name": name} for name in ("browser", "api-key")]
        result = {"protocolVersion": 1, "agentCapabilities": can, "authMethods": methods}
    elif method == "authenticate":
        signed_in = "CODEX_API_KEY" in os.environ
    elif method in ("session/load", "session/prompt") and trouble(method.replace("/", "-")):
        continue
    elif method == "session/new" and not signed_in:
        send(id=frame["id"], error={"code": -32000, "message": "Authentication required"})
        continue
    elif method == "session/new":
        session = uuid.uuid4().hex
        result = {"sessionId": session, **options()}
    elif method == "session/load":
        session = params["sessionId"]
        if "--late-replay" in sys.argv:
            play([options()])
        say("An old answer.")
        update("tool_call", toolCallId="old", title="An old step")
        result = options()
    elif method == "session/set_config_option":
        chosen["model"] = params["value"]
        result = options()
    elif method == "session/set_mode":
        chosen["mode"] = params["modeId"]
    elif method == "session/prompt":
        say(answer := work(params["prompt"][0]["text"]))
        result = {"stopReason": "cancelled" if answer == "cancelled" else "end_turn"}
    if method and "id" in frame:
        send(id=frame["id"], result=result)
