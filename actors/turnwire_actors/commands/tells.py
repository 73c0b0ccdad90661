"""BatchSend: many informational messages in one call."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import check_covered, default_task, speaker
from turnwire_actors.commands.guard import check_mail
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import Address, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.bundles import are_small
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.peer_mailbox import short_cut
from turnwire_actors.peer_mailbox.posting import Draft, copied, post
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.runs import fill_receipts, fill_runs
from turnwire_api import v1 as pb

MAX_MESSAGES = 1000


class _Tells(NamedTuple):
    to: list[str]
    senders: list[str]
    contents: list[bytes]
    is_text: bool


def batch_send(
    context: Context, caller: Caller, request: pb.BatchSendRequest
) -> Steps[pb.BatchSendResponse]:
    turn = lookups.acting(context, caller)[1] if caller.is_turn else None
    is_text = bool(request.texts)
    contents = [text.encode() for text in request.texts] if is_text else request.data[:]
    _check_lists(request, len(contents))
    request_id = arguments.label(context.limits, request.request_id, "request_id")
    result, is_repeat = lookups.result_of(context, caller, keys.BATCH_SEND, "", request_id)
    checksum = str(crc32(request.SerializeToString()))
    if is_repeat and result.text != checksum:
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for another batch")

    tells = _Tells(request.to[:], request.senders[:] or [""] * len(contents), contents, is_text)
    response = pb.BatchSendResponse()

    def keep_result(numbers: Sequence[int]) -> None:
        if any(numbers) and result.numbers != tuple(numbers):
            result.numbers, result.text = tuple(numbers), checksum
            lookups.keep_result(context, result)

    one_by_one = turn or is_repeat or caller.owner
    if bundled := None if one_by_one else _post_bundle(context, caller, tells, response):
        keep_result(bundled)
    else:
        numbers = list(result.numbers or [0] * len(contents))
        for pause in _post_each(context, caller, turn, tells, numbers, response):
            keep_result(numbers)  # A repeat must find what each commit has accepted.
            yield pause
        keep_result(numbers)
    return response


def _post_bundle(
    context: Context, caller: Caller, tells: _Tells, response: pb.BatchSendResponse
) -> tuple[int, ...] | None:
    """Does nothing unless every message is small and valid, and can take the short cut."""
    sizes = list(map(len, tells.contents))
    if not are_small(context.limits, sizes):
        return None
    try:
        recipients = {name: resolve(name, context.name, "to").full for name in set(tells.to)}
        speakers = {
            name: _speaker(context, caller, None, name) for name in dict.fromkeys(tells.senders)
        }
    except Refusal:
        return None
    origin, *other_origins = {origin for _, origin in speakers.values()}
    mailboxes, senders = set(recipients.values()), [speakers[name][0] for name in tells.senders]
    receivers = short_cut.ready_receivers(context, mailboxes, len(sizes), sum(sizes))
    if other_origins or not (receivers or short_cut.can_queue(context, mailboxes, origin, senders)):
        return None
    framing = {size: _framing(size, tells.is_text) for size in set(sizes)}
    to = [recipients[name] for name in tells.to]
    bodies = [framing[len(content)] + content for content in tells.contents]
    mail = context.messages.stamp_all(origin, senders, to, bodies)
    ids = fill_receipts(context, receipts := response.runs.add(), mail)
    if receivers:
        short_cut.hand_over(context, receivers, mail, ids, receipts)
    else:
        short_cut.queue(context, mail)
    return tuple(mail.numbers)


def _post_each(
    context: Context,
    caller: Caller,
    turn: Turn | None,
    tells: _Tells,
    numbers: list[int],
    response: pb.BatchSendResponse,
) -> Steps[None]:
    """Fills in each message's number, unless a first try has, and leaves 0 for a refusal."""
    accepted: list[Message] = []
    own = Draft(pb.KIND_INFORMATIONAL, caller.name, caller.origin, b"")
    for index, (name, content, sender) in enumerate(
        zip(tells.to, tells.contents, tells.senders, strict=True)
    ):
        try:
            if numbers[index]:
                message = lookups.message(context, context.id(numbers[index]))
            else:
                to, draft = resolve(name, context.name, "to"), own
                if caller.owner:
                    check_mail(context, caller, sender, name)
                    draft.details = Details(owner=caller.owner)
                elif sender or turn or to.place != context.name:
                    draft = _draft(context, caller, turn, sender, to)
                draft.body = _body(context, content, tells.is_text)
                message = post(context, draft, to)
        except Refusal as refusal:
            response.refusals[index].CopyFrom(refusal.encode())
            context.effort += 3
        else:
            numbers[index] = message.number
            accepted.append(
                (yield from copied(context, message)) if context.intents.commands else message
            )
        if not index % 16 and index and context.is_spent():
            fill_runs(context, response.runs, accepted, bodies=False)
            accepted.clear()
            yield MORE
    fill_runs(context, response.runs, accepted, bodies=False)


def _check_lists(request: pb.BatchSendRequest, count: int) -> None:
    if request.texts and request.data:
        raise invalid("data", "cannot be given beside texts")
    if len(request.to) != count or len(request.senders) not in (0, count):
        raise invalid("to", "must be as long as the bodies, and as senders if those are given")
    if count > MAX_MESSAGES:
        raise invalid("to", f"has {count} recipients, and one call takes {MAX_MESSAGES}")


def _draft(context: Context, caller: Caller, turn: Turn | None, sender: str, to: Address) -> Draft:
    check_covered(context, caller, to)
    name, origin = _speaker(context, caller, turn, sender)
    if not (sender or turn or to.link or to.place == context.name):
        raise invalid("to", f"must be in {context.name}, as the first of its batch is")
    task = default_task(context, turn, to)
    return Draft(pb.KIND_INFORMATIONAL, name, origin, b"", task=task, by_turn=turn is not None)


def _speaker(
    context: Context, caller: Caller, turn: Turn | None, sender: str
) -> tuple[str, pb.Origin]:
    name, origin = speaker(context, caller, turn, sender)
    if sender:
        lookups.session(context, name, "sender")
    return name, origin


def _body(context: Context, content: bytes, is_text: bool) -> bytes:
    if not content:
        raise invalid("body", "is empty")
    if len(content) > context.limits.body_bytes:
        raise context.limits.exceeded("body_bytes", f"it has {len(content)} bytes")
    return _framing(len(content), is_text) + content


@lru_cache(maxsize=4096)
def _framing(size: int, is_text: bool) -> bytes:
    """What comes before content of this size in a serialised `Body`."""
    body = pb.Body(text="-" * size) if is_text else pb.Body(data=bytes(size))
    return body.SerializeToString()[:-size]
