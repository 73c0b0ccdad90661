"""What is not text in a request: an image passes to the agent, and anything else is refused."""

import base64
import re
from dataclasses import dataclass

from turnwire import Message

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: bytes

    @property
    def block(self) -> dict[str, str]:
        """Both protocols take an image in this form."""
        data = base64.b64encode(self.data).decode()
        return {"type": "image", "mimeType": self.media_type, "data": data}


def image_in(message: Message) -> Image | None:
    if isinstance(body := message.body, bytes) and not_text(message):
        for media_type, signature in _SIGNATURES.items():
            if re.match(signature, body, re.DOTALL):
                return Image(media_type, body)
    return None


def not_text(message: Message) -> str:
    """What the body is, if reading it as text would garble it."""
    body = message.body
    if isinstance(body, bytes):
        try:
            if "\0" not in body.decode():
                return ""
        except UnicodeDecodeError:
            pass
        return f"{len(body)} bytes of binary data"
    if type_url := getattr(body, "type_url", ""):
        return f"a protobuf of the unknown type {type_url.rpartition('/')[2]!r}"
    return ""
