"""A webhook's receiver on loopback, which checks each signature as the standard says."""

import asyncio
import base64
import hmac
import json
from dataclasses import dataclass

SECRET = "whsec_" + base64.b64encode(b"only for tests, and 32 bytes long").decode()


@dataclass
class Post:
    headers: dict
    body: bytes
    status: int

    @property
    def payload(self):
        return json.loads(self.body)

    def is_signed_by(self, secret):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}."
        key = base64.b64decode(secret.removeprefix("whsec_"))
        digest = base64.b64encode(hmac.digest(key, signed.encode() + self.body, "sha256"))
        return f"v1,{digest.decode()}" in self.headers["webhook-signature"].split()


class Hook:
    """It answers with `status` and `headers`. A status of 0 gives no answer at all."""

    def __init__(self):
        self.status, self.headers, self._posts = 200, "", asyncio.Queue()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/hook"
        return self

    async def __aexit__(self, *exception):
        self._server.close()

    def table(self, name="oncall", events=("confirmation", "question", "settled", "dead_letter")):
        return (
            f'[webhooks.{name}]\nurl = "{self.url}"\nevents = {json.dumps(events)}\n'
            'secret_env = "HOOK_SECRET"\n'
        )

    async def next(self, status=None):
        async with asyncio.timeout(60):
            while status not in (None, (post := await self._posts.get()).status):
                pass
        return post

    async def _serve(self, reader, writer):
        try:
            _, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
            body = await reader.readexactly(int(headers["content-length"]))
            self._posts.put_nowait(Post(headers, body, self.status))
            if self.status:
                head = f"HTTP/1.1 {self.status} X\r\n{self.headers}connection: close\r\n\r\n"
                writer.write(head.encode())
            else:
                await reader.read()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()
