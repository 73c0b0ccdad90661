"""An ACP agent that does what each line of its request says.

`$ COMMAND` asks to run it, and runs it if it may. `? COMMAND` only asks. `tool NAME JSON` calls a
mail tool. Its answer has a line for each, or is the prompt if that has a result in it.
"""

import json
import re
import subprocess
import sys
import uuid

tools = None


def send(stream=sys.stdout, **frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), file=stream, flush=True)


def receive(stream=sys.stdin):
    return json.loads(stream.readline() or sys.exit())


def update(kind, /, **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def may_run(command):
    call = {"toolCallId": uuid.uuid4().hex, "title": "A command", "kind": "execute"}
    update("tool_call", **call, rawInput={"command": command})
    offered = [{"optionId": k, "name": k, "kind": k} for k in ("allow_once", "reject_once")]
    params = {"sessionId": session, "toolCall": call, "options": offered}
    send(id="ask", method="session/request_permission", params=params)
    while (answer := receive()).get("id") != "ask":
        pass
    allowed = answer["result"]["outcome"].get("optionId") == "allow_once"
    status = "completed" if allowed else "failed"
    update("tool_call_update", toolCallId=call["toolCallId"], status=status)
    return allowed


def call_tool(name, arguments):
    global tools
    if tools is None:
        env = {variable["name"]: variable["value"] for variable in server["env"]}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        tools = subprocess.Popen([server["command"], *server["args"]], env=env, **pipes)
        client = {"clientInfo": {"name": "obedient", "version": "1"}, "capabilities": {}}
        params = {"protocolVersion": "2025-06-18", **client}
        send(tools.stdin, id=0, method="initialize", params=params)
        receive(tools.stdout)
        send(tools.stdin, method="notifications/initialized")
    send(tools.stdin, id=1, method="tools/call", params={"name": name, "arguments": arguments})
    return receive(tools.stdout)["result"]["content"][0]["text"]


def obey(verb, rest):
    if verb == "tool":
        name, _, arguments = rest.partition(" ")
        return call_tool(name, json.loads(arguments))
    if not may_run(rest):
        return "refused"
    if verb == "?":
        return "allowed"
    return subprocess.run(rest, shell=True, capture_output=True, text=True).stdout.strip() or "ran"


def work(prompt):
    if "results of your own requests" in prompt:
        return prompt
    orders = re.findall(r"^(?:> )?(\$|\?|tool) (.*)", prompt, re.MULTILINE)
    return "\n".join(obey(*order) for order in orders) or "nothing to do"


while True:
    frame = receive()
    method, params, result = frame.get("method"), frame.get("params"), {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    elif method in ("session/new", "session/load"):
        session, (server,) = params.get("sessionId", uuid.uuid4().hex), params["mcpServers"]
        result = {"sessionId": session}
    elif method == "session/prompt":
        text = work(params["prompt"][0]["text"])
        update("agent_message_chunk", content={"type": "text", "text": text})
        result = {"stopReason": "end_turn"}
    if method and "id" in frame:
        send(id=frame["id"], result=result)
