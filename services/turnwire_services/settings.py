"""The server's settings: from a config file, then from flags."""

import dataclasses
import ipaddress
import os
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)

from turnwire_actors import MIB, Limits
from turnwire_services.errors import StartupError

_MAXIMA = {
    "name_chars": 512,
    "body_bytes": 64 * MIB,
    "state_bytes": 64 * MIB,
    "queued_calls": 10**9,  # gRPC takes it as a 32-bit integer.
    "lease_seconds": 10**9,  # Workers sleep for a share of it.
}
_HOST_PORT = re.compile(r"((?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[\w:.%-]+\]):([0-9]{1,5})", re.ASCII)


def split_address(address: str) -> tuple[str, int]:
    match = _HOST_PORT.fullmatch(address)
    if not match or int(match[2]) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT, such as lab.example:7411 or [::1]:7411")
    return match[1].strip("[]"), int(match[2])


def is_loopback(address: str) -> bool:
    host = split_address(address)[0]
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _address(text: str) -> str:
    split_address(text)
    return text


def _path(path: Path, info: ValidationInfo) -> Path:
    """A relative path in a config file is relative to that file."""
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        if b"\0" in os.fsencode(path):
            raise ValueError("holds a NUL character")
        return (folder / path.expanduser()).absolute()
    except UnicodeEncodeError:
        raise ValueError("holds a character that this locale lacks: set PYTHONUTF8=1") from None
    except RuntimeError:
        raise ValueError("begins with a ~ that names no home folder") from None


HostPort = Annotated[str, AfterValidator(_address)]
OptionalHostPort = Annotated[str, AfterValidator(lambda text: text and _address(text))]
FilePath = Annotated[Path, AfterValidator(_path)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=128)]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], BeforeValidator(lambda text: str(text).lower())
]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def _limit(field: dataclasses.Field[Any]) -> tuple[Any, Any]:
    most = _MAXIMA.get(field.name, 1 << 40)
    return field.type, Field(field.default, gt=0, le=most, strict=True, allow_inf_nan=False)


_LIMITS: dict[str, Any] = {field.name: _limit(field) for field in dataclasses.fields(Limits)}
_LimitsTable = create_model("limits", __base__=Table, **_LIMITS)


class Link(Table):
    address: HostPort
    token: str = Field(min_length=1, pattern=r"^[!-~]+$", repr=False)
    tls: bool = False
    """Uses the system's roots, unless `tls_ca` is given."""
    tls_ca: FilePath | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    insecure: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("tls_cert and tls_key go together")
        if not (self.secure or self.insecure or is_loopback(self.address)):
            raise ValueError(f"{self.address} is not loopback: set tls or tls_ca, or insecure")
        return self

    @property
    def secure(self) -> bool:
        return bool(self.tls or self.tls_ca or self.tls_cert)


class ServerTable(Table):
    data: FilePath = Field(default_factory=lambda: user_data_path("turnwire"))
    listen: HostPort = "127.0.0.1:7411"
    metrics: OptionalHostPort = "127.0.0.1:7412"
    store: str = Field(default="", repr=False)
    """A PostgreSQL URL. Empty uses SQLite, in the data folder."""
    advertise: OptionalHostPort = ""
    """Where other nodes reach this one. Default: the address that it listens on."""
    auth: bool = True
    insecure: bool = False
    continuation: bool = True
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_client_ca: FilePath | None = None
    tls_ca: FilePath | None = None
    """Signs the other nodes' certificates. Default: `tls_client_ca`, or the system's roots."""
    log_level: LogLevel = "info"


class _File(Table):
    server: ServerTable = Field(default_factory=lambda: ServerTable())
    limits: _LimitsTable = Field(default_factory=_LimitsTable)  # type: ignore[valid-type]
    links: dict[Name, Link] = {}
    agents: dict[str, Any] = {}
    gateway: dict[str, Any] = {}
    webhooks: dict[str, Any] = {}
    a2a: dict[str, Any] = {}


class Settings(ServerTable):
    limits: Limits = Limits()
    links: dict[Name, Link] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("tls_cert and tls_key go together")
        if self.tls_client_ca and not self.tls_cert:
            raise ValueError("tls_client_ca needs tls_cert and tls_key")
        if self.store and not self.store.startswith(("postgresql://", "postgres://")):
            raise ValueError("store must be a postgresql:// URL; leave it out for SQLite")
        if not is_loopback(self.listen):
            if not self.auth:
                raise ValueError(f"--no-auth works on loopback only, and not on {self.listen}")
            if not (self.tls_cert or self.insecure):
                remedy = "give --tls-cert and --tls-key, or --insecure"
                raise ValueError(f"{self.listen} is not loopback, so it needs TLS: {remedy}")
        return self


def load_settings(config: Path | None = None, **overrides: Any) -> Settings:
    """An override is any setting or limit, by name. One that is None is ignored."""
    given = {name: value for name, value in overrides.items() if value is not None}
    file = _read(config) if config else _File()
    try:
        limits = dict(file.limits) | {name: given.pop(name) for name in _LIMITS if name in given}
        checked = Limits(**dict(_LimitsTable(**limits)))
        whole = dict(file.server) | {"links": file.links, "limits": checked} | given
        return Settings.model_validate(whole)
    except ValidationError as error:
        raise StartupError(_describe(error)) from None


def _read(config: Path) -> _File:
    try:
        text = config.read_text(encoding="utf-8-sig")
        return _File.model_validate(tomllib.loads(text), context={"folder": config.parent})
    except OSError as error:
        raise StartupError(f"cannot read {config}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{config} is not UTF-8 text: save it as UTF-8") from None
    except ValidationError as error:
        raise StartupError(f"{config}: {_describe(error)}") from None
    except (ValueError, RecursionError) as error:
        raise StartupError(f"{config} is not valid TOML: {error}{_pasted(text, error)}") from None


def _pasted(text: str, error: Exception) -> str:
    """Names what came with text from a web page or a word processor, which is hard to see."""
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    if not place:
        return ""
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    if rest.startswith("```"):
        return ": remove the Markdown fence"
    if not rest[:1].isascii():
        return f": retype the {unicodedata.name(rest[0], 'character').lower()} there in ASCII"
    return ""


def _describe(error: ValidationError) -> str:
    """Names each wrong setting, and never shows a value, which could be a secret."""
    problems = []
    for problem in error.errors():
        unknown = problem["type"] == "extra_forbidden"
        text = "is not a setting" if unknown else problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("int_type", "float_type") and isinstance(problem["input"], str):
            text += ", with no quotes or unit"
        problems.append(": ".join(filter(None, (".".join(map(str, problem["loc"])), text))))
    return "; ".join(problems)
