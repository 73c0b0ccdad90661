"""Where the server is, and the credentials to call it with."""

import ipaddress
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
import platformdirs

from turnwire._errors import invalid
from turnwire._options import Addresses, Options

DEFAULT_ADDRESS = "127.0.0.1:7411"

Metadata = tuple[tuple[str, str], ...]

_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": 16 << 20,
    # A refusal travels in trailers, which by default are dropped from 8 KiB up.
    "grpc.max_metadata_size": 64 << 10,
    "grpc.absolute_max_metadata_size": 64 << 10,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Despite its name, this is how long one attempt to connect may take.
    "grpc.min_reconnect_backoff_ms": 3000,
    "grpc.keepalive_time_ms": 5000,
    "grpc.keepalive_timeout_ms": 5000,
    "grpc.http2.ping_timeout_ms": 5000,
    "grpc.http2.max_pings_without_data": 0,
    # A new client must not inherit the backoff of an older one.
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_retries": 0,
}


class Endpoint:
    def __init__(self, address: Addresses | None, token: str | None, options: Options) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        address = address or os.environ.get("TURNWIRE_ADDRESS") or DEFAULT_ADDRESS
        parts = address.split(",") if isinstance(address, str) else list(address)
        if not all(isinstance(text, str) for text in (*parts, token or "")):
            raise TypeError("an address or a token is a string")
        self.addresses = [part.strip() for part in parts]
        self._local = {address for address in self.addresses if _is_loopback(address)}
        # An empty token counts as given: a variable left blank must not make an operator.
        token = os.environ.get("TURNWIRE_TOKEN") if token is None else token
        self.token = token
        self._given = None if token is None else _bearer(token)
        data = _setting(options, "data") or platformdirs.user_data_path("turnwire")
        self.data = Path(os.path.expanduser(data))
        self._token_file = self.data / "operator.token"
        self.project: str = _setting(options, "project") or ""
        self.credentials = _credentials(options)

    def qualify(self, name: str) -> str:
        return f"{self.project}/{name}" if self.project and name and "/" not in name else name

    def metadata(self, address: str) -> Metadata:
        if self._given is not None:
            return self._given
        if address not in self._local:
            return ()
        try:
            return _bearer(self._token_file.read_text())
        except (OSError, ValueError):
            return ()

    def token_advice(self, address: str) -> str:
        if self._given is not None:
            return "check the token that was given, or TURNWIRE_TOKEN"
        if address not in self._local:
            return "set TURNWIRE_TOKEN: the operator's token file is used on loopback only"
        return (
            f"looked for a token in {self._token_file}; "
            "set TURNWIRE_DATA to the server's data folder, or set TURNWIRE_TOKEN"
        )

    def channel_options(self, address: str) -> list[tuple[str, int]]:
        proxy = ("grpc.enable_http_proxy", int(address not in self._local))
        return [*_CHANNEL_OPTIONS.items(), proxy]

    def blocking_channel(self, address: str) -> grpc.Channel:
        if self.credentials is None:
            return grpc.insecure_channel(address, self.channel_options(address))
        return grpc.secure_channel(address, self.credentials, self.channel_options(address))


def _setting(options: Options, name: str) -> Any:
    return options.get(name) or os.environ.get(f"TURNWIRE_{name.upper()}")


def _bearer(token: str) -> Metadata:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise invalid("token", "a token is one line of printable ASCII")
    return (("authorization", f"Bearer {token}"),) if token else ()


def _is_loopback(address: str) -> bool:
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port or parts.netloc != address or "@" in address:
            raise ValueError(address)
        address.encode()  # A lone surrogate fails here, as a kind of ValueError.
    except ValueError:
        raise invalid("address", f"an address is HOST:PORT, not {address!r}") from None
    try:
        return ipaddress.ip_address(parts.hostname).is_loopback
    except ValueError:
        return parts.hostname == "localhost"


def _credentials(options: Options) -> grpc.ChannelCredentials | None:
    ca, cert, key = (_pem(options, name) for name in ("tls_ca", "tls_cert", "tls_key"))
    if (cert is None) != (key is None):
        raise invalid("tls_key", "mutual TLS needs both tls_cert and tls_key")
    if ca or cert or options.get("tls") or os.environ.get("TURNWIRE_TLS") == "1":
        return grpc.ssl_channel_credentials(ca, key, cert)
    return None


def _pem(options: Options, name: str) -> bytes | None:
    if not (path := _setting(options, name)):
        return None
    try:
        pem = Path(os.path.expanduser(path)).read_bytes()
    except OSError as error:
        raise invalid(name, f"cannot read {name} {path}: {error.strerror}") from error
    except ValueError:
        raise invalid(name, f"{name} {path!r} cannot be the name of a file") from None
    if b"-----BEGIN" not in pem:
        raise invalid(name, f"{name} {path} is not a PEM file")
    return pem
