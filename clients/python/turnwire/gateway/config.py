"""Reads the gateway's tables of turnwire.toml. The server and `up` read the others."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from turnwire import Topic
from turnwire.cli.config_file import read_tables

DEFAULT_LISTEN = "127.0.0.1:7413"
_HOST = r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[0-9A-Fa-f:.]+\]"
_AUTHORITY = re.compile(rf"({_HOST})(?::([0-9]{{1,5}}))?", re.ASCII)


def split_authority(authority: str) -> tuple[str, int | None]:
    """The host of HOST or HOST:PORT, in lower case and with no brackets, and its port."""
    match = _AUTHORITY.fullmatch(authority)
    if not match or int(match[2] or 0) > 65535:
        raise ValueError(f"{authority!a} is not HOST:PORT, such as {DEFAULT_LISTEN}")
    return match[1].strip("[]").lower(), int(match[2]) if match[2] else None


def join_authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def ip_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return ip.is_loopback if (ip := ip_of(host)) else host == "localhost"


def _address(text: str) -> str:
    if split_authority(text)[1] is None:
        raise ValueError(f"{text!a} has no port, as in {DEFAULT_LISTEN}")
    return text


def _origin(url: str) -> str:
    """In the form that a browser gives to the Origin header."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or parts.path.strip("/") or "?" in url or "#" in url:
        raise ValueError("give a scheme and a host, with no path, such as https://agents.example")
    host, port = split_authority(parts.netloc)
    if parts.scheme == "http" and not is_loopback(host):
        raise ValueError("tokens would cross the network as plain text: use https://")
    netloc = parts.netloc.lower()
    is_usual_port = port == {"http": 80, "https": 443}[parts.scheme]
    return f"{parts.scheme}://{netloc.rpartition(':')[0] if is_usual_port else netloc}"


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    try:
        return Path(info.context or "", path.expanduser()).resolve()
    except RuntimeError:
        raise ValueError("its ~ names no home folder, or its links go in a circle") from None


FilePath = Annotated[Path, AfterValidator(_beside_file)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=128)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class GatewayTable(Table):
    listen: Annotated[str, AfterValidator(_address)] = DEFAULT_LISTEN
    url: Annotated[str, AfterValidator(_origin)] | None = None
    """Where browsers reach it, if that is by a name or through a proxy."""
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    request_bytes: int = Field(default=8 << 20, ge=1024, le=256 << 20, strict=True)
    open_requests: int = Field(default=1000, ge=1, le=100_000, strict=True)

    @property
    def host(self) -> str:
        return split_authority(self.listen)[0]

    @property
    def has_chosen_port(self) -> bool:
        return "listen" in self.model_fields_set

    @property
    def is_exposed(self) -> bool:
        """Whether other machines may reach it, directly or through a proxy."""
        hosts = [self.host, *([urlsplit(self.url).hostname or ""] if self.url else [])]
        return not all(map(is_loopback, hosts))


class WebhookTable(Table):
    url: str = Field(max_length=2048, repr=False)
    events: tuple[Topic, ...] = Field(min_length=1)
    secret_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=128)
    projects: tuple[Name, ...] = ()
    """Empty for every project."""
    insecure: bool = False

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        try:
            parts = urlsplit(self.url)
            host, _ = split_authority(parts.netloc.rpartition("@")[2])
            if parts.scheme not in ("http", "https") or not self.url.isprintable():
                raise ValueError
        except ValueError:
            raise ValueError("url must be like https://example.com/hook") from None
        if parts.scheme == "http" and not (is_loopback(host) or self.insecure):
            raise ValueError(f"{host} is not loopback: use https://, or set insecure = true")
        if self.secret_env.startswith("whsec_"):
            raise ValueError("secret_env names an environment variable, and is not the secret")
        return self


MediaRange = Annotated[
    str, Field(pattern=r"^[a-z0-9*][a-z0-9.+*-]*/[a-z0-9.+*-]+$", max_length=128)
]


class A2aTable(Table):
    agent: Name
    description: str = Field(default="", max_length=4096)
    version: str = Field(default="1.0.0", min_length=1, max_length=128)
    whole_message: bool = Field(default=False, strict=True)
    project: Name | None = None
    """Default: that of each caller's token."""
    input_modes: tuple[MediaRange, ...] = Field(
        default=(
            *(f"application/{kind}" for kind in ("json", "octet-stream", "pdf", "xml", "zip")),
            *("text/plain", "text/*", "image/*", "audio/*", "video/*"),
        ),
        min_length=1,
        max_length=100,
    )
    grpc_port: int | None = Field(default=None, ge=0, le=65535, strict=True)
    grpc_url: Annotated[str, AfterValidator(_address)] | None = None
    """The HOST:PORT at which callers reach that port, if that is through a proxy."""


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    gateway: GatewayTable = GatewayTable()
    webhooks: dict[Name, WebhookTable] = {}
    a2a: dict[Name, A2aTable] = Field(default={}, max_length=100)
    server: Any = None
    limits: Any = None
    links: Any = None
    agents: Any = None
    _path: Path | None = None

    @property
    def path(self) -> Path | None:
        """The file that it was read from."""
        return self._path

    @property
    def needs_gateway(self) -> bool:
        """Whether the file asks for something that only a gateway does."""
        return bool(self.model_fields_set - {"server", "limits", "links", "agents"})

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        table = self.gateway
        if bool(table.tls_cert) != bool(table.tls_key):
            raise ValueError("the gateway's tls_cert and tls_key go together")
        if not (table.tls_cert or is_loopback(table.host)):
            raise ValueError(
                f"{table.listen} is not loopback, so the gateway needs TLS: "
                "give --tls-cert and --tls-key"
            )
        return self


def load_config(path: Path | None = None, **flags: object) -> Config:
    """`flags` override the [gateway] table, unless they are None. Raises ValueError."""
    tables = read_tables(path) if path else {}
    given = {
        name: value.absolute() if isinstance(value, Path) else value
        for name, value in flags.items()
        if value is not None
    }
    if given and isinstance(table := tables.get("gateway", {}), dict):
        tables["gateway"] = table | given
    try:
        config = Config.model_validate(tables, context=path and path.parent)
    except ValidationError as error:
        raise ValueError(f"{path}: {_describe(error)}" if path else _describe(error)) from None
    config._path = path
    return config


def _describe(error: ValidationError) -> str:
    """Names each wrong setting, and never shows a value, which could be a secret."""
    problems = []
    for problem in error.errors():
        unknown = problem["type"] == "extra_forbidden"
        text = "is not a setting" if unknown else problem["msg"].removeprefix("Value error, ")
        problems.append(": ".join(filter(None, (".".join(map(str, problem["loc"])), text))))
    return "; ".join(problems)
