"""Holds, as operators see them."""

from turnwire_actors.kernel.times import timestamp
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Hold
from turnwire_api import v1 as pb


def hold_view(project: str, hold: Hold) -> pb.HoldRecord:
    scopes = {EVERYWHERE: pb.Scope(all=True), PROJECT: pb.Scope(project=project)}
    return pb.HoldRecord(
        action=hold.action,
        scope=scopes.get(hold.scope) or pb.Scope(session=hold.scope),
        by=hold.by,
        at=timestamp(hold.at),
        reason=hold.reason,
        tree=hold.tree,
        count=hold.count,
    )
