"""What a caller's message does: begin a task, answer it, or follow it up."""

import hashlib
import uuid
from contextlib import aclosing
from fnmatch import fnmatchcase
from typing import Any

from a2a.types import a2a_pb2 as a2a
from a2a.utils.errors import (
    ContentTypeNotSupportedError,
    InvalidParamsError,
    UnsupportedOperationError,
)
from google.protobuf.json_format import MessageToDict

from turnwire.gateway.a2a.caller import Caller, Thread
from turnwire.gateway.a2a.parts import body_of, json_of, text_of
from turnwire.gateway.a2a.reader import TaskReader
from turnwire.gateway.a2a.task_log import TaskLog
from turnwire.gateway.refusals import Refused
from turnwire_api import v1 as pb

_REPEATS_CHECKED = 8


class AwaitsApproval(UnsupportedOperationError):
    """The message was not passed on. Read after an approval, it could pass for a part of it."""

    message = "This message was not passed on: the task waits for an approval, and text gives none."

    def __init__(self, log: TaskLog) -> None:
        super().__init__()
        self.log = log


async def send(caller: Caller, message: a2a.Message) -> TaskReader:
    """Gives a reader that is just past the message."""
    _check(caller, message)
    if not message.task_id:
        session = caller.session_of(message.context_id or str(uuid.uuid4()))
        receipt = await _request(caller, message, session, pb.MODE_QUEUE)
        has_begun = receipt.attempts or receipt.outcome  # Then this message is a repeat.
        return await (TaskReader.read if has_begun else TaskReader.open)(caller, receipt.id)

    reader = await TaskReader.read(caller, message.task_id)
    log = reader.log
    if message.context_id not in ("", log.context_id):
        raise InvalidParamsError("contextId is not that of the task")
    if log.has_ended:
        raise _has_ended()
    if not await _is_repeated_answer(caller, reader, message):
        await _continue(caller, reader, message)
    return reader


def _check(caller: Caller, message: a2a.Message) -> None:
    if message.role not in a2a.Role.values():
        raise InvalidParamsError("role is not a role, such as ROLE_USER")
    modes = caller.exposed.table.input_modes
    for index, part in enumerate(message.parts):
        if not part.WhichOneof("content"):
            raise InvalidParamsError(f"parts[{index}] has no text, raw, url or data")
        kind = part.media_type.partition(";")[0].strip().lower()
        if kind and not any(fnmatchcase(kind, mode) for mode in modes):
            raise ContentTypeNotSupportedError(
                f"this agent takes {', '.join(modes)}, and not {kind[:100]!a}"
            )
    try:
        json_of(message)
    except ValueError as error:
        raise InvalidParamsError(f"the message cannot be taken: {error}") from None


async def _continue(caller: Caller, reader: TaskReader, message: a2a.Message) -> None:
    log = reader.log
    decision = _decision(message)
    if decision is not None and (log.confirmations or "confirmation" in decision):
        id = decision.get("confirmation", next(iter(log.confirmations), ""))
        if not isinstance(id, str) or id not in log.confirmations:
            raise InvalidParamsError("that confirmation is not open in this task")
        await caller.call(_answer(message, decision, id), pb.AnswerResponse)
    elif log.questions:
        id, question = next(iter(log.questions.items()))
        response = _response(caller, message, id)
        if question.options and not (response.option or response.text in question.options):
            response.option = text_of(message.parts).strip()
            if response.option not in question.options:
                raise InvalidParamsError(f"answer with one of: {', '.join(question.options)}")
        await caller.call(response, pb.RespondResponse)
    elif log.confirmations:
        raise AwaitsApproval(log)
    else:
        await _follow_up(caller, reader, message)
        return
    async with aclosing(reader.changes()) as changes:
        async for _ in changes:
            if id not in log.questions and id not in log.confirmations:
                return


async def _follow_up(caller: Caller, reader: TaskReader, message: a2a.Message) -> None:
    log = reader.log
    # The session's running turn, if any, may be another task's.
    mode = pb.MODE_STEER if log.is_running else pb.MODE_QUEUE
    receipt = await _request(caller, message, log.session, mode)
    if receipt.id in log.requests:
        return
    async with aclosing(reader.changes()) as changes:
        async for _ in changes:
            if receipt.id in log.requests:
                return
    late = pb.CancelRequestRequest(message_id=receipt.id, reason="its task had ended")
    await caller.call(late, pb.CancelRequestResponse)
    raise _has_ended()


async def _request(caller: Caller, message: a2a.Message, to: str, mode: pb.Mode) -> pb.Message:
    table = caller.exposed.table
    request = pb.SendRequest(
        to=to,
        create=table.agent,
        kind=pb.KIND_REPLY_REQUIRED,
        mode=mode,
        body=body_of(message, whole=table.whole_message),
        task=Thread(message.task_id, message.message_id).key,
        request_id=_fingerprint(to, message) if message.context_id or message.task_id else "",
    )
    return (await caller.call(request, pb.SendResponse)).message


async def _is_repeated_answer(caller: Caller, reader: TaskReader, message: a2a.Message) -> bool:
    """An answer that is sent twice must not answer the next question, or approve the next action.

    The server knows a repeat by its request id. So this offers it to those that have been settled
    in the same way, which changes nothing.
    """
    decision, log = _decision(message), reader.log
    settled = await reader.questions(settled=True) if log.has_delegated else []
    elsewhere = [question for question in settled if question.session != log.session]
    answers: list[pb.Decision | pb.Question] = [
        *log.answers[-_REPEATS_CHECKED:],
        *elsewhere[-_REPEATS_CHECKED:],
    ]
    for earlier in answers:
        try:
            if earlier.outcome == pb.OUTCOME_OK:
                response = _response(caller, message, earlier.id)
                if response.text != earlier.text:
                    continue
                if earlier.option != response.text:
                    response.option = earlier.option
                await caller.call(response, pb.RespondResponse)
            elif decision is not None:
                await caller.call(_answer(message, decision, earlier.id), pb.AnswerResponse)
            else:
                continue
        except Refused as refusal:
            if refusal.code == "unavailable":
                raise
        else:
            return True
    return False


def _response(caller: Caller, message: a2a.Message, question_id: str) -> pb.RespondRequest:
    body = body_of(message, whole=caller.exposed.table.whole_message)
    option = next((data["option"] for data in _objects(message) if "option" in data), "")
    return pb.RespondRequest(
        question_id=question_id,
        text=body.text or body.json,
        option=option if isinstance(option, str) else "",
        request_id=_fingerprint(question_id, message),
    )


def _answer(message: a2a.Message, decision: dict[str, Any], id: str) -> pb.AnswerRequest:
    approve, option = decision["approve"], decision.get("option", "")
    if not (isinstance(approve, bool) and isinstance(option, str)):
        raise InvalidParamsError("`approve` must be true or false, and `option` a string")
    return pb.AnswerRequest(
        confirmation_id=id,
        approve=approve,
        option=option,
        text=text_of(message.parts),
        request_id=_fingerprint(id, message),
    )


def _decision(message: a2a.Message) -> dict[str, Any] | None:
    decisions = [data for data in _objects(message) if "approve" in data]
    if len(decisions) > 1:
        raise InvalidParamsError("more than one data part has `approve`")
    return decisions[0] if decisions else None


def _objects(message: a2a.Message) -> list[dict[str, Any]]:
    return [
        MessageToDict(part.data) for part in message.parts if part.data.HasField("struct_value")
    ]


def _fingerprint(target: str, message: a2a.Message) -> str:
    """Clients give one `messageId` to different messages, so that alone cannot mark a repeat."""
    return hashlib.sha256(f"{target} {json_of(message)}".encode()).hexdigest()[:32]


def _has_ended() -> UnsupportedOperationError:
    return UnsupportedOperationError("the task has ended: leave out taskId to begin another")
