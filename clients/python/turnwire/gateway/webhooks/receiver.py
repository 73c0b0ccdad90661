"""The far end of one webhook: its URL, and the secrets that sign what is posted there."""

import asyncio
import base64
import binascii
import os
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx2
from standardwebhooks import Webhook

from turnwire import __version__
from turnwire.gateway.config import WebhookTable, is_loopback

ATTEMPT_SECONDS = 15.0
_LEAST_SECRET_BYTES = 16
_DRAINED_BYTES = 64 << 10


class Undelivered(Exception):
    """Its text never has the URL, which may hold a secret."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Receiver:
    def __init__(self, name: str, table: WebhookTable) -> None:
        """Raises ValueError unless the environment has its secret."""
        try:
            self._url = httpx2.URL(table.url)
        except httpx2.InvalidURL:
            raise ValueError(f"webhooks.{name}.url is not a valid URL") from None
        self._signers = [Webhook(key) for key in _keys(name, table.secret_env)]
        self._http = httpx2.AsyncClient(
            headers={"user-agent": f"turnwire/{__version__}", "content-type": "application/json"},
            trust_env=not is_loopback(urlsplit(table.url).hostname or ""),
            follow_redirects=False,
            timeout=None,
        )

    async def post(self, id: str, payload: str) -> None:
        """Raises `Undelivered` for anything but a 2xx status."""
        now = datetime.now(UTC).replace(microsecond=0)
        headers = {
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(one.sign(id, now, payload) for one in self._signers),
        }
        request = self._http.build_request("POST", self._url, content=payload, headers=headers)
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                response = await self._http.send(request, stream=True)
        except TimeoutError:
            raise Undelivered(f"it did not answer in {ATTEMPT_SECONDS:g} s") from None
        except (httpx2.HTTPError, OSError) as error:
            raise Undelivered(f"{type(error).__name__}: {error}"[:200]) from None
        await _discard_body(response)
        if not response.is_success:
            wait = response.headers.get("retry-after", "")
            seconds = float(wait) if wait.isascii() and wait.isdigit() else 0.0
            raise Undelivered(f"it answered with the status {response.status_code}", seconds)

    async def close(self) -> None:
        await self._http.aclose()


async def _discard_body(response: httpx2.Response) -> None:
    """Reading a short one to its end lets the connection be used again."""
    try:
        with suppress(TimeoutError, httpx2.HTTPError):
            async with asyncio.timeout(1):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > _DRAINED_BYTES:
                        break
    finally:
        await response.aclose()


def _keys(name: str, variable: str) -> list[bytes]:
    """Several, with spaces between, sign side by side while a secret is being replaced."""
    remedy = f'export {variable}="whsec_$(openssl rand -base64 32)"'
    if not (secrets := os.environ.get(variable, "").split()):
        raise ValueError(f"webhooks.{name}.secret_env: {variable} is not set: {remedy}")
    with suppress(binascii.Error, ValueError):
        encoded = (secret.removeprefix("whsec_").rstrip("=") for secret in secrets)
        keys = [base64.b64decode(text + "=" * (-len(text) % 4), validate=True) for text in encoded]
        if min(map(len, keys)) >= _LEAST_SECRET_BYTES:
            return keys
    raise ValueError(
        f"webhooks.{name}.secret_env: {variable} must be `whsec_` and at least "
        f"{_LEAST_SECRET_BYTES} bytes in base64: {remedy}"
    )
