"""Tells a turn that mail is waiting, without giving it the mail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_api import internal as signals

if TYPE_CHECKING:
    from turnwire_actors.project import Project


@handles(signals.RetireNotice)
def on_retire_notice(project: Project, signal: signals.RetireNotice) -> None:
    mailbox = project.actors(signal.session).mailbox
    if mailbox.noticed != mailbox.generation:
        mailbox.noticed = mailbox.generation
        project.records.put(mailbox)
