"""Requests for any route: mostly right, so that they get far, and wrong in a field or two."""

from google.protobuf.descriptor import FieldDescriptor as Field

ODD_TEXTS = (
    "", " ", "\x00", "\n", "a\tb", "/", "p/", "/a", "a/b/c", "@", "@operator", "a@", "a@nowhere",
    "*", ".", "..", "#", ":", "p:", ":m1", "p:m0", "p:m01", "p:m" + "9" * 13, "p:m" + "9" * 30,
    "p:m\u0663", "-1", "1", "9" * 13, "9" * 30, "\u00b2", "\u202e", "\U0001f600", "%s{0}", "'\"\\",
    "x" * 128, "x" * 129, "x" * 3000, "\u00e9" * 20_000, "twt_", "twt_AAAA", "elsewhere/a",
)  # fmt: skip
_NUMBERS = {
    Field.CPPTYPE_INT32: (0, 1, -1, 999_999_999, 2**31 - 1, -(2**31)),
    Field.CPPTYPE_INT64: (0, 1, -1, 3_000_000_000, 10**12, 2**63 - 1, -(2**63)),
    Field.CPPTYPE_UINT32: (0, 1, 2, 1001, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 1, 2, 2**63, 2**64 - 1),
    Field.CPPTYPE_DOUBLE: (0.0, -1.0, float("inf"), float("nan")),
    Field.CPPTYPE_BOOL: (False, True),
    Field.CPPTYPE_ENUM: (0, 1, 2, 3, 4, 5, 7, 99, -1),
}
_ALWAYS = ("request", "body", "scope", "setting", "parcels", "requests", "message")
_MAX_DEPTH = 3


def fill(message, dice, right, depth=0):
    """`right` has, by field name, values that the server knows."""
    for field in message.DESCRIPTOR.fields:
        if field.message_type and field.message_type.GetOptions().map_entry:
            if field.name == "labels" and dice.random() < 0.2:
                message.labels[dice.choice(ODD_TEXTS)] = dice.choice(ODD_TEXTS)
        elif field.message_type:
            if depth < _MAX_DEPTH and dice.random() < (0.9 if field.name in _ALWAYS else 0.2):
                inner = getattr(message, field.name)
                inner = inner.add() if field.is_repeated else inner
                inner.SetInParent()
                fill(inner, dice, right, depth + 1)
        elif field.is_repeated:
            values = [_value(field, dice, right) for _ in range(dice.choice((1, 1, 1, 0, 3)))]
            values = [value for value in values if value is not None]
            getattr(message, field.name).extend(values * dice.choice((1,) * 20 + (30,)))
        elif (value := _value(field, dice, right)) is not None:
            setattr(message, field.name, value)
    return message


def _value(field, dice, right):
    is_time = field.name in ("seconds", "nanos")
    if dice.random() < (0.4 if is_time else 0.88):
        return dice.choice(right.get(field.name, (None,)))
    if field.cpp_type in _NUMBERS:
        return dice.choice(_NUMBERS[field.cpp_type])
    misplaced = [value for values in right.values() for value in values if isinstance(value, str)]
    text = dice.choice(dice.choice((ODD_TEXTS, ODD_TEXTS, misplaced)))
    return text.encode() if field.type == Field.TYPE_BYTES else text
