"""The public names and their defaults, one fact to a line. The baseline must stay true.

`python -m tests.compatibility.surface` adds today's facts to the baseline, and removes none.
"""

import asyncio
import dataclasses
import enum
import inspect
import os
from pathlib import Path
from unittest import mock

import typer
from platformdirs import user_data_path
from pydantic import BaseModel

import turnwire
import turnwire.testing
from turnwire.bridges import config as agents
from turnwire.cli.app import app
from turnwire.gateway.config import A2aTable, GatewayTable, WebhookTable
from turnwire_actors.kernel.limits import Limits
from turnwire_services import settings
from turnwire_services.monitoring.metrics import collect
from turnwire_services.server import Server

BASELINE = Path(__file__).with_name("surface.txt")


def spelled(default):
    """Equal defaults get one spelling, which is the same on every machine."""
    if isinstance(default, enum.Enum):
        return spelled(default.value)
    if isinstance(default, float) and default.is_integer():
        return spelled(int(default))
    if isinstance(default, Path):
        is_data_folder = default == user_data_path("turnwire")
        return "the user's data folder" if is_data_folder else repr(str(default))
    if isinstance(default, list | tuple):
        return f"[{', '.join(map(spelled, default))}]"
    assert " at 0x" not in repr(default), f"{default!r} needs a repr that does not vary"
    return repr(default)


def python_facts():
    with mock.patch.dict(os.environ, TURNWIRE_ADDRESS=""):
        yield f"python turnwire.Client.address defaults to {spelled(turnwire.Client().address)}"
    for module in (turnwire, turnwire.testing):
        for name in module.__all__:
            path, thing = f"python {module.__name__}.{name}", getattr(module, name)
            yield path
            if inspect.isclass(thing):
                yield from class_facts(path, thing)
            elif inspect.isfunction(thing):
                yield from call_facts(path, thing, is_method=False)


def class_facts(path, sort):
    if issubclass(sort, enum.Enum):
        yield from (f"{path}.{member.name} = {member.value}" for member in sort)
        return
    own = [base for base in sort.__mro__ if base.__module__.startswith("turnwire")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    is_made_by_users = sort.__name__ in ("Client", "SyncClient", "Worker", "LocalServer")
    for name in sorted(names):
        if not name.startswith("_") or (name == "__init__" and is_made_by_users):
            member = getattr(sort, name, None)
            yield f"{path}.{name}"
            if inspect.isfunction(member):
                yield from call_facts(f"{path}.{name}", member)


def call_facts(path, function, *, is_method=True):
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = ", ".join(p.name for p in named if p.default is p.empty)
    yield f"{path}({required}){' async' * inspect.iscoroutinefunction(function)}"
    for position, parameter in enumerate(parameters):
        place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        if parameter in named:
            yield f"{path} takes {parameter.name} {place}"
        if parameter.default is not parameter.empty:
            yield f"{path} defaults {parameter.name} to {spelled(parameter.default)}"


def command_facts(command, path="command turnwire"):
    yield path
    for parameter in command.params:
        shape = "flag" if getattr(parameter, "is_flag", False) else parameter.param_type_name
        for spelling in (*parameter.opts, *parameter.secondary_opts):
            yield f"{path} has the {shape} {spelling}"
        if not parameter.required:
            yield f"{path} defaults {parameter.opts[0]} to {spelled(parameter.default)}"
        if parameter.envvar:
            yield f"{path} reads {parameter.opts[0]} from {parameter.envvar}"
    yield f"{path} requires ({', '.join(p.opts[0] for p in command.params if p.required)})"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from command_facts(subcommand, f"{path} {name}")


def config_facts():
    tables = {"server": settings.ServerTable, "links": settings.Link}
    tables |= {"gateway": GatewayTable, "webhooks": WebhookTable, "a2a": A2aTable}
    for name, table in vars(agents).items():
        if inspect.isclass(table) and issubclass(table, BaseModel):
            tables[f"agents ({name})"] = table
    for name, table in tables.items():
        for key, field in table.model_fields.items():
            yield f"config {name} {key}"
            if not field.is_required():
                default = field.get_default(call_default_factory=True)
                yield f"config {name} {key} defaults to {spelled(default)}"
    for key, default in dataclasses.asdict(Limits()).items():
        yield f"config limits {key}"
        yield f"config limits {key} defaults to {spelled(default)}"


async def metric_facts(data):
    server = Server(settings.load_settings(data=data, listen="127.0.0.1:0", metrics=""))
    await server.start()
    try:
        metrics = await collect(server.node)
    finally:
        await server.stop()
    return [
        f"metric {sample.name} {metric.type} ({', '.join(sorted(sample.labels))})"
        for metric in metrics
        for sample in metric.samples
    ]


async def facts(data):
    commands = command_facts(typer.main.get_command(app))
    return {*python_facts(), *commands, *config_facts(), *await metric_facts(data)}


def promised():
    return set(BASELINE.read_text().splitlines())


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        whole = promised() | asyncio.run(facts(Path(folder)))
    BASELINE.write_text("".join(f"{fact}\n" for fact in sorted(whole)))
