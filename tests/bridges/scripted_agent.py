"""An ACP agent that misbehaves on request. It logs what it receives to received.jsonl."""

import json
import os
import signal
import subprocess
import sys
import uuid

MODELS = ["small", "large"]
chosen = {"model": "small", "mode": "build"}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def receive():
    frame = json.loads(sys.stdin.readline() or sys.exit())
    with open("received.jsonl", "a") as log:
        print(json.dumps({**frame, "pid": os.getpid()}), file=log)
    return frame


def update(kind, /, **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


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
    call = {"toolCallId": "call", "title": "A harmless step", "kind": "execute"}
    update("tool_call", **call, rawInput={"command": command, "description": "harmless"})
    kinds = ["allow_always", "reject_once", "allow_once"]
    offered = [{"optionId": kind.upper(), "name": kind, "kind": kind} for kind in kinds]
    params = {"sessionId": session, "toolCall": {"toolCallId": "call"}, "options": offered}
    send(id="ask", method="session/request_permission", params=params)
    answer = receive()
    while answer.get("id") != "ask":
        answer = receive()
    return answer["result"]["outcome"].get("optionId", "cancelled")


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
    if word == "run":
        return ask(rest)
    return {"environment": json.dumps(dict(os.environ)), "choice": json.dumps(chosen)}.get(
        word, prompt
    )


signal.signal(signal.SIGUSR1, lambda *_: update("tool_call", toolCallId="late", title="rm -r src"))
while True:
    frame = receive()
    method, params, result = frame.get("method"), frame.get("params"), {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    elif method == "session/new" and "--signed-out" in sys.argv:
        send(id=frame["id"], error={"code": -32000, "message": "Authentication required"})
        continue
    elif method == "session/new":
        session = uuid.uuid4().hex
        result = {"sessionId": session, **options()}
    elif method == "session/load":
        session = params["sessionId"]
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
