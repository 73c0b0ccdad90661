"""Tells a turn that mail is waiting, without giving it the mail."""

from turnwire_actors.context import Context
from turnwire_api import internal as signals


def on_retire_notice(context: Context, signal: signals.RetireNotice) -> None:
    mailbox = context.actors(signal.session).mailbox
    if mailbox.noticed != mailbox.generation:
        mailbox.noticed = mailbox.generation
        context.records.put(mailbox)
