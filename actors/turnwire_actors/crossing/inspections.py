"""What one project tells another about the requests that it was forwarded."""

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing import restores
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.mail import delivery
from turnwire_actors.recovery.dry_restart import DryRestart
from turnwire_actors.recovery.preview import describe
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import fill_receipt, first_page
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import v1 as pb


def inspect(context: Context, caller: Caller, request: pb.InspectRequest) -> pb.InspectResponse:
    arguments.check_items(context.limits, request.requests, "requests")
    look = _inspect_briefly if request.brief else _inspect
    inspections = [look(context, caller.link, asked) for asked in request.requests]
    if request.brief and (missing := [i for i in inspections if not i.HasField("message")]):
        # Retention can remove a request while its reply still waits for the link.
        answered = restores.answered_in_outbox(context, caller.link)
        for inspection in missing:
            inspection.reply_in_transit = inspection.message_id in answered
    return pb.InspectResponse(inspections=inspections)


def _inspect_briefly(context: Context, link: str, asked: pb.Forwarded) -> pb.Inspection:
    inspection = pb.Inspection(message_id=asked.message_id)
    if copy := forwarded_copy(context, link, asked.sender, asked.message_id):
        fill_receipt(context, inspection.message, copy)
        reply = context.messages.find(copy.details.reply)
        inspection.reply_in_transit = reply is not None and reply.state == delivery.QUEUED
    return inspection


def _inspect(context: Context, link: str, asked: pb.Forwarded) -> pb.Inspection:
    inspection = _inspect_briefly(context, link, asked)
    copy = forwarded_copy(context, link, asked.sender, asked.message_id)
    if copy and (actors := context.find(copy.to)):
        inspection.findings.extend(findings(context, actors))
        if actors.session.parent == copy.sender:
            page, _ = first_page(open_confirmations(context, actors.name), arguments.PAGE_SIZE)
            inspection.confirmations.extend(confirmation_view(context, one) for one in page)
    if not link:  # A restart of the asking server starts nothing here.
        dry_restart = DryRestart(context)
        copy = forwarded_copy(dry_restart.copy, link, asked.sender, asked.message_id)
        if copy and dry_restart.copy.actors(copy.to).session.parent == copy.sender:
            inspection.recovery.CopyFrom(describe(dry_restart, copy.to))
    return inspection
