"""Reads [type, hex] pairs, and prints which of the release's record types none of them holds."""

import json
import sys

from google.protobuf.message import Message

from turnwire_api.internal import records_pb2


def types_in(value):
    if isinstance(value, Message):
        yield value.DESCRIPTOR.name
        for field, inner in value.ListFields():
            if field.message_type:
                yield from types_in(inner)
    elif not isinstance(value, str | int):
        for item in value.values() if hasattr(value, "values") else value:
            yield from types_in(item)


missing = set(records_pb2.DESCRIPTOR.message_types_by_name)
for name, data in json.load(sys.stdin):
    missing -= set(types_in(getattr(records_pb2, name).FromString(bytes.fromhex(data))))
print(json.dumps(sorted(missing)))
