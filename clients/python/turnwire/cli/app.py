"""The tree of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from turnwire import __version__
from turnwire.cli import (
    agents,
    changes,
    confirmations,
    dead_letters,
    history,
    holds,
    mail,
    operations,
    policies,
    questions,
    recovery,
    rooms,
    serve,
    sessions,
    subscriptions,
    supervision,
    tokens,
    turns,
    web,
)
from turnwire.cli.ask import ask
from turnwire.cli.demo import demo
from turnwire.cli.diff import diff
from turnwire.cli.output import write
from turnwire.cli.tail import tail
from turnwire.cli.top import top

Command = Callable[..., None]


def _group(summary: str, commands: dict[str, Command], default: str | None = None) -> typer.Typer:
    """Given no subcommand, it runs `default`, or else prints its help."""
    group = typer.Typer(
        help=summary,
        rich_markup_mode=None,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        cls=_defaulting_to(default),
    )
    for name, command in commands.items():
        group.command(name)(command)
    return group


def _defaulting_to(command: str | None) -> type[typer.core.TyperGroup]:
    class Group(typer.core.TyperGroup):
        def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
            if not args or (command and args[0][:1] == "-" and args[0] not in ("-h", "--help")):
                args = [command or "--help", *args]
            return super().parse_args(ctx, args)

    return Group


app = _group(
    "Durable mail, owned turns and confirmations for agent sessions. Start with `turnwire demo`.",
    {
        "demo": demo,
        "serve": serve.serve,
        "init": agents.init,
        "doctor": agents.doctor,
        "up": agents.up,
        "mcp": agents.mcp,
        "console": web.console,
        "gateway": web.gateway,
        "tell": mail.tell,
        "finish": mail.finish,
        "ask": ask,
        "inbox": mail.inbox,
        "receive": mail.receive,
        "message": mail.message,
        "withdraw": mail.withdraw,
        "pending": confirmations.pending,
        "approve": confirmations.approve,
        "deny": confirmations.deny,
        "questions": questions.questions,
        "respond": questions.respond,
        "approvals": history.approvals,
        "cancel": turns.cancel,
        "cancel-request": changes.cancel_request,
        "log": history.log,
        "diff": diff,
        "usage": history.usage,
        "requests": history.requests,
        "turn": turns.turn,
        "why": turns.why,
        "wait": turns.wait,
        "tail": tail,
        "top": top,
        "recovery": recovery.preview,
        "backup": operations.backup,
    },
)

_GROUPS = {
    "session": _group(
        "Create, read, change and end sessions.",
        {
            "create": sessions.create,
            "list": sessions.list_,
            "show": sessions.show,
            "state": history.state,
            "update": changes.update,
            "archive": sessions.archive,
            "delete": changes.delete,
            "rollback": sessions.rollback,
            "reset": sessions.reset,
            "supervise": supervision.supervise,
        },
    ),
    "room": _group(
        "Manage rooms, which copy mail to their members.",
        {"add": rooms.add, "remove": rooms.remove, "show": rooms.show},
    ),
    "timer": _group(
        "Manage durable timers, which wake a session.",
        {"set": supervision.set_timer, "remove": supervision.remove_timer},
    ),
    "subscription": _group(
        "Have plain mailboxes told of events, as webhooks are.",
        {"list": subscriptions.list_, "set": subscriptions.set_, "remove": subscriptions.remove},
        default="list",
    ),
    "policy": _group(
        "Manage the policies of agents: attempts, back-off and limits.",
        {"list": policies.list_, "set": policies.set_, "remove": policies.remove},
        default="list",
    ),
    "dead-letters": _group(
        "List mail whose every attempt was lost, or send it again.",
        {"list": dead_letters.list_, "resend": dead_letters.resend},
        default="list",
    ),
    "hold": _group(
        "Stop turns from starting, across restarts, until you say so.",
        {
            "on": holds.hold,
            "status": holds.status,
            "release": holds.release,
            "discard": holds.discard,
        },
    ),
    "token": _group(
        "Manage access tokens.",
        {"create": tokens.create, "list": tokens.list_, "revoke": tokens.revoke},
        default="list",
    ),
    "settings": _group(
        "Show the server's settings, or change continuation.",
        {"show": operations.settings, "continuation": operations.continuation},
        default="show",
    ),
    "link": _group("Read the state of linked servers.", {"status": operations.links}),
    "cluster": _group("Read the state of the nodes.", {"status": operations.cluster}),
    "store": _group("Move data between stores.", {"copy": serve.copy_store}),
}
for _name, _commands in _GROUPS.items():
    app.add_typer(_commands, name=_name)


def _print_version(wanted: bool) -> None:
    if wanted:
        write(f"turnwire {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
