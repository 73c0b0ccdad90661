"""BatchSend: many informational messages, checked and posted one by one."""

from functools import lru_cache
from itertools import repeat
from zlib import crc32

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.posting import Draft, post
from turnwire_actors.commands.sending import check_covered, default_task, speaker
from turnwire_actors.kernel.address import Address, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.project import Project
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.runs import fill_runs
from turnwire_api import v1 as pb

MAX_MESSAGES = 1000


def batch_send(
    project: Project, caller: Caller, request: pb.BatchSendRequest
) -> pb.BatchSendResponse:
    turn = lookups.acting(project, caller)[1] if caller.is_turn else None
    is_text = bool(request.texts)
    contents = [text.encode() for text in request.texts] if is_text else request.data[:]
    _check_lists(request, len(contents))
    request_id = arguments.label(project.limits, request.request_id, "request_id")
    receipt, is_repeat = lookups.receipt(project, caller, "batch", request_id)
    checksum = str(crc32(request.SerializeToString()))
    if is_repeat and receipt.text != checksum:
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for another batch")

    response, accepted = pb.BatchSendResponse(), []
    numbers: list[int] = []
    own = Draft(pb.KIND_INFORMATIONAL, caller.name, caller.origin, b"")
    senders, earlier = request.senders[:] or repeat(""), receipt.numbers or repeat(0)
    for name, content, sender, number in zip(
        request.to[:], contents, senders, earlier, strict=False
    ):
        try:
            if number:
                message = lookups.message(project, project.id(number))
            else:
                to, draft = resolve(name, project.name, "to"), own
                if sender or turn or to.place != project.name:
                    draft = _draft(project, caller, turn, sender, to)
                draft.body = _body(project, content, is_text)
                message = post(project, draft, to)
        except Refusal as refusal:
            response.refusals[len(numbers)].CopyFrom(refusal.encode())
            numbers.append(number)
        else:
            accepted.append(message)
            numbers.append(message.number)
    if accepted and receipt.numbers != tuple(numbers):
        receipt.numbers, receipt.text = tuple(numbers), checksum
        lookups.keep_receipt(project, receipt)
    fill_runs(project, response.runs, accepted, bodies=False)
    return response


def _check_lists(request: pb.BatchSendRequest, count: int) -> None:
    if request.texts and request.data:
        raise invalid("data", "cannot be given beside texts")
    if len(request.to) != count or len(request.senders) not in (0, count):
        raise invalid("to", "must be as long as the bodies, and as senders if those are given")
    if count > MAX_MESSAGES:
        raise invalid("to", f"has {count} recipients, and one call takes {MAX_MESSAGES}")


def _draft(project: Project, caller: Caller, turn: Turn | None, sender: str, to: Address) -> Draft:
    check_covered(project, caller, to)
    name, origin = speaker(project, caller, turn, sender)
    if sender:
        lookups.session(project, name, "sender")
    elif not (turn or to.link or to.place == project.name):
        raise invalid("to", f"must be in {project.name}, as the first of its batch is")
    return Draft(pb.KIND_INFORMATIONAL, name, origin, b"", task=default_task(project, turn, to))


def _body(project: Project, content: bytes, is_text: bool) -> bytes:
    if not content:
        raise invalid("body", "is empty")
    if len(content) > project.limits.body_bytes:
        raise project.limits.exceeded("body_bytes", f"it has {len(content)} bytes")
    return _framing(len(content), is_text) + content


@lru_cache(maxsize=4096)
def _framing(size: int, is_text: bool) -> bytes:
    """What comes before content of this size in a serialised `Body`."""
    body = pb.Body(text="-" * size) if is_text else pb.Body(data=bytes(size))
    return body.SerializeToString()[:-size]
