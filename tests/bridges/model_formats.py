"""The four model APIs that the real agents speak: how to read a request, and stream an answer.

Each `read` gives the conversation as OpenAI chat messages, and the offered tools as pairs of a
namespace and a name. Each `write` gives the events of one answer.
"""

import json
from dataclasses import dataclass

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50


@dataclass
class Answer:
    id: str
    text: str = ""
    # The namespace, name and arguments of a tool to call.
    tool: tuple | None = None
    cut_off: bool = False


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


class Chat:
    agent = None

    @staticmethod
    def read(request):
        tools = [(None, tool["function"]["name"]) for tool in request.get("tools", [])]
        return request["messages"], tools

    @staticmethod
    def write(answer):
        half = len(answer.text) // 2
        deltas = [{"content": part} for part in (answer.text[:half], answer.text[half:]) if part]
        finish = "length" if answer.cut_off else "tool_calls" if answer.tool else "stop"
        if answer.tool:
            function = {"name": answer.tool[1], "arguments": json.dumps(answer.tool[2])}
            call = {"index": 0, "id": f"call_{answer.id}", "type": "function"}
            deltas.append({"tool_calls": [{**call, "function": function}]})
        chunk = {"id": answer.id, "object": "chat.completion.chunk", "model": "scripted"}
        for delta in deltas:
            yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        usage = {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        last = {"index": 0, "delta": {}, "finish_reason": finish}
        yield {**chunk, "choices": [last], "usage": usage}
        yield "[DONE]"


class Anthropic:
    agent = "claude"

    @staticmethod
    def read(request):
        messages = []
        for message in request["messages"]:
            content = message["content"]
            parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
            results = [part for part in parts if part["type"] == "tool_result"]
            messages += [{"role": "tool", "content": _text(r.get("content"))} for r in results]
            if rest := [part for part in parts if part not in results]:
                messages.append({"role": message["role"], "content": rest})
        return messages, [(None, tool["name"]) for tool in request.get("tools", [])]

    @staticmethod
    def write(answer):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        message = {"id": f"msg_{answer.id}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": "claude-sonnet-4-5", "usage": usage}
        yield {"type": "message_start", "message": message}
        blocks = []
        if answer.text:
            delta = {"type": "text_delta", "text": answer.text}
            blocks.append(({"type": "text", "text": ""}, delta))
        if answer.tool:
            use = {"type": "tool_use", "id": f"toolu_{answer.id}", "name": answer.tool[1]}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.tool[2])}
            blocks.append(({**use, "input": {}}, delta))
        for index, (block, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "max_tokens" if answer.cut_off else "tool_use" if answer.tool else "end_turn"
        usage = {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class Responses:
    agent = "codex"

    @staticmethod
    def read(request):
        messages = [
            {"role": "tool", "content": _text(item["output"])}
            if "output" in item
            else {"role": "assistant", "content": json.dumps(item)}
            if "role" not in item
            else {"content": "", **item}
            for item in request["input"]
        ]
        tools = []
        for tool in request.get("tools", []):
            if tool["type"] == "namespace":
                tools += [(tool["name"], each["name"]) for each in tool["tools"]]
            else:
                tools.append((None, tool.get("name", tool["type"])))
        return messages, tools

    @staticmethod
    def write(answer):
        response = {"id": f"resp_{answer.id}"}
        yield {"type": "response.created", "response": response}
        if answer.text:
            item = {"type": "message", "id": f"msg_{answer.id}", "role": "assistant"}
            yield {"type": "response.output_item.added", "item": {**item, "content": []}}
            yield {"type": "response.output_text.delta", "delta": answer.text}
            content = [{"type": "output_text", "text": answer.text}]
            yield {"type": "response.output_item.done", "item": {**item, "content": content}}
        if answer.tool:
            namespace, name, arguments = answer.tool
            item = {"type": "function_call", "call_id": f"call_{answer.id}", "name": name}
            item |= {"arguments": json.dumps(arguments), "namespace": namespace}
            yield {"type": "response.output_item.done", "item": item}
        response["usage"] = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        if answer.cut_off:
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        ending = "response.incomplete" if answer.cut_off else "response.completed"
        yield {"type": ending, "response": response}


class Gemini:
    agent = "gemini"

    @staticmethod
    def read(request):
        messages = []
        for content in request["contents"]:
            results = [p["functionResponse"] for p in content["parts"] if "functionResponse" in p]
            for result in results:
                text = "\n".join(map(str, result["response"].values()))
                messages.append({"role": "tool", "content": text})
            if rest := [part for part in content["parts"] if "functionResponse" not in part]:
                role = "user" if content["role"] == "user" else "assistant"
                messages.append({"role": role, "content": rest})
        offered = [tool.get("functionDeclarations", []) for tool in request.get("tools", [])]
        return messages, [(None, tool["name"]) for tools in offered for tool in tools]

    @staticmethod
    def write(answer):
        parts = [{"text": answer.text}] if answer.text else []
        if answer.tool:
            parts.append({"functionCall": {"name": answer.tool[1], "args": answer.tool[2]}})
        finish = "MAX_TOKENS" if answer.cut_off else "STOP"
        yield {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {
                "promptTokenCount": INPUT_TOKENS,
                "candidatesTokenCount": OUTPUT_TOKENS,
                "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }


def format_of(path):
    formats = {"/messages": Anthropic, "/responses": Responses, "enerateContent": Gemini}
    return next((each for mark, each in formats.items() if mark in path), Chat)
