"""ACP's content blocks, plans and counts of tokens, as entries of a transcript."""

import base64
import mimetypes
from contextlib import suppress
from typing import Any

from acp import schema

from turnwire import Artifact, Plan, PlanItem, PlanStatus, Usage
from turnwire.bridges.process import Frame


def artifact_of(block: object) -> Artifact | None:
    """What a block holds, unless it is text."""
    match block:
        case schema.ImageContentBlock() | schema.AudioContentBlock():
            uri = getattr(block, "uri", None)
            unnamed = block.type + (mimetypes.guess_extension(block.mime_type) or "")
            return Artifact(_name(uri or unnamed), _decoded(block.data), block.mime_type, uri)
        case schema.ResourceContentBlock():
            return Artifact(block.name, None, block.mime_type, block.uri, block.description)
        case schema.EmbeddedResourceContentBlock(resource=resource):
            is_text = isinstance(resource, schema.TextResourceContents)
            body = resource.text if is_text else _decoded(resource.blob)
            return Artifact(_name(resource.uri), body, resource.mime_type, resource.uri)
    return None


def plan_of(entries: list[Any]) -> Plan:
    """From the entries of a plan, or of a to-do list, which have the same form."""
    items = []
    for entry in entries:
        status = PlanStatus.PENDING
        with suppress(ValueError):
            status = PlanStatus(entry.get("status"))
        items.append(PlanItem(str(entry["content"]), status))
    return Plan(items)


def usage_of(counts: Frame) -> Usage:
    """Input may include the cache, and output the thoughts. The total tells whether they do."""
    names = ("input", "output", "thought", "cachedRead", "cachedWrite", "total")
    given, output, thought, read, written, total = (
        count if isinstance(count := counts.get(f"{name}Tokens"), int) and count > 0 else 0
        for name in names
    )
    twice = given + output + thought + read + written - total if total else 0
    if twice in (read + written, read + written + thought):
        given, twice = max(0, given - read - written), twice - read - written
    return Usage(given, output + (0 if twice == thought else thought), read, written)


def summed(parts: list[Usage]) -> Usage:
    return Usage(
        sum(part.input_tokens for part in parts),
        sum(part.output_tokens for part in parts),
        sum(part.cache_read_tokens for part in parts),
        sum(part.cache_write_tokens for part in parts),
    )


def _name(uri: str) -> str:
    return uri.rstrip("/").rpartition("/")[2][:200] or "attachment"


def _decoded(data: str) -> bytes | str | None:
    try:
        return base64.b64decode(data, validate=True) or None
    except ValueError:
        return data
