"""gRPC options and TLS, for the server's port and for its channels to other servers."""

import os
import socket
import ssl
from pathlib import Path

import grpc

from turnwire_actors import MIB
from turnwire_services.errors import StartupError
from turnwire_services.health_check import SOCKET_VARIABLE
from turnwire_services.settings import Settings, split_address

_STREAM_WINDOW_BYTES = 2 * MIB
_PING_TIMEOUT_MS = 20_000
# A frozen peer is noticed within 30 seconds: 10 of silence, then 20 with no answer to a ping.
_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", _PING_TIMEOUT_MS),
    # gRPC times the answer to a keepalive ping by this one, which is a minute by default.
    ("grpc.http2.ping_timeout_ms", _PING_TIMEOUT_MS),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]


def new_server(settings: Settings) -> grpc.aio.Server:
    largest = settings.limits.body_bytes + settings.limits.state_bytes
    return grpc.aio.server(
        options=[
            *_KEEPALIVE,
            ("grpc.so_reuseport", 0),  # Or two servers would share a port in silence.
            # Past 1,000 calls that Python has yet to take up, gRPC would cancel some at random.
            ("grpc.server.max_pending_requests", settings.limits.queued_calls),
            ("grpc.server.max_pending_requests_hard_limit", settings.limits.queued_calls),
            # Left to tune itself, gRPC buffers as much of a fast sender's flood as it sees fit.
            ("grpc.http2.bdp_probe", 0),
            ("grpc.http2.lookahead_bytes", _STREAM_WINDOW_BYTES),
            ("grpc.http2.min_ping_interval_without_data_ms", 500),
            # Well above the limits, so that an oversize body is refused by the limit's name.
            ("grpc.max_receive_message_length", max(16 * MIB, 2 * largest)),
        ]
    )


def bind(server: grpc.aio.Server, settings: Settings) -> str:
    """Returns the address, with the port that was chosen."""
    address = settings.listen
    _check_free(address)
    try:
        if settings.tls_cert and settings.tls_key:
            _check_identity(settings.tls_cert, settings.tls_key)
            credentials = grpc.ssl_server_credentials(
                [(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())],
                _roots(settings.tls_client_ca),
                require_client_auth=bool(settings.tls_client_ca),
            )
            port = server.add_secure_port(address, credentials)
        else:
            port = server.add_insecure_port(address)
    except RuntimeError:
        raise StartupError(f"cannot listen on {address}: choose another with --listen") from None
    if path := os.environ.get(SOCKET_VARIABLE):
        _bind_health_socket(server, path)
    return f"{address.rpartition(':')[0]}:{port}"


def open_channel(
    address: str, secure: bool, ca: Path | None, cert: Path | None, key: Path | None
) -> grpc.aio.Channel:
    options = [
        *_KEEPALIVE,
        ("grpc.enable_http_proxy", 0),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.max_receive_message_length", -1),
    ]
    if not secure:
        return grpc.aio.insecure_channel(address, options)
    identity: tuple[bytes | None, bytes | None] = (None, None)
    if cert and key:
        _check_identity(cert, key)
        identity = (key.read_bytes(), cert.read_bytes())
    credentials = grpc.ssl_channel_credentials(_roots(ca), *identity)
    return grpc.aio.secure_channel(address, credentials, options)


def _bind_health_socket(server: grpc.aio.Server, path: str) -> None:
    """It has no TLS, so only the server's own user may open it."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(path) == 0:
                return  # A second server in the container must not answer for the first.
        server.add_insecure_port(f"unix:{path}")
        os.chmod(path, 0o600)
    except (OSError, RuntimeError):
        remedy = f"set {SOCKET_VARIABLE} to a short path in a folder that can be written"
        raise StartupError(f"cannot listen on {path}: {remedy}") from None


def _check_free(address: str) -> None:
    """gRPC does not say why it cannot bind."""
    host, port = split_address(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0].lower()
        remedy = "stop what uses it, or choose another with --listen"
        raise StartupError(f"cannot listen on {address}: {cause}; {remedy}") from None


def _check_identity(cert: Path, key: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise StartupError(
            f"cannot use the TLS certificate {cert} and key {key}: {error}"
        ) from None


def _roots(ca: Path | None) -> bytes | None:
    if ca is None:
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca)
    except OSError as error:
        raise StartupError(f"cannot use the TLS authority {ca}: {error}") from None
    return ca.read_bytes()
