"""DeleteSession: one project's part of it. The server deletes the descendants elsewhere first."""

import json

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail import keys
from turnwire_actors.session import erasing
from turnwire_actors.session.queries import sessions_after
from turnwire_actors.session_actors import SessionActors
from turnwire_api import internal
from turnwire_api import v1 as pb

_SESSIONS_PER_PAGE = 32


def delete_session(
    context: Context, caller: Caller, request: pb.DeleteSessionRequest
) -> Steps[pb.DeleteSessionResponse]:
    """For a tree that lies in one project."""
    whole = internal.DeleteSubtreeRequest(subtree=internal.Subtree(request=request))
    return delete_subtree(context, caller, whole)


def delete_subtree(
    context: Context, caller: Caller, whole: internal.DeleteSubtreeRequest
) -> Steps[pb.DeleteSessionResponse]:
    request = whole.subtree.request
    name, result, actors = _look_up(context, caller, whole.subtree)
    command = context.intents.begin(Progress(keys.DELETE, name, caller.name, context.now))
    if actors:
        # The count is kept in the result, so a call without a request id needs one too.
        result.key = result.key or keys.result(keys.DELETE, "", "", f"\t{context.next_number()}")
        result.numbers = (whole.elsewhere.deleted,)
        result.text = json.dumps(whole.elsewhere.errors[:])
        lookups.keep_result(context, result)
        reason = f"{name} was deleted by {caller.name}"
        erasing.begin(context, actors, reason, result.key, tree=request.tree)
    yield from command.finish()
    result = context.records.get(CommandResult, result.key) or result
    errors = json.loads(result.text or "[]")
    return pb.DeleteSessionResponse(deleted=result.numbers[0], errors=errors)


def list_far_children(
    context: Context, caller: Caller, request: internal.ListFarChildrenRequest
) -> internal.ListFarChildrenResponse:
    """It refuses what the deletion would, so that nothing elsewhere is deleted in vain."""
    response = internal.ListFarChildrenResponse()
    root, _, actors = _look_up(context, caller, request.subtree)
    if actors is None:
        return response
    names = sessions_after(context, root, request.page_token, _SESSIONS_PER_PAGE)
    if len(names) == _SESSIONS_PER_PAGE:
        response.next_page_token = names[-1]
    for name in names if request.page_token else (root, *names):
        if children := context.actors(name).session.far_children:
            full = len(children) >= context.limits.list_items
            response.parents.add(name=name, children=children, full=full)
    return response


def has_children(name: str, child: str) -> Refusal:
    text = f"{name} has descendants, such as {child}: delete its tree, or those first"
    return Refusal(pb.REASON_WRONG_STATE, text)


def _look_up(
    context: Context, caller: Caller, subtree: internal.Subtree
) -> tuple[str, CommandResult, SessionActors | None]:
    """The session's name, the command's result, and its actors unless this is a repeat."""
    request = subtree.request
    name = resolve(request.name, context.name, "name").full
    request_id = arguments.label(context.limits, request.request_id, "request_id")
    result, repeated = lookups.result_of(
        context, caller, keys.DELETE, keys.hashed(name), request_id
    )
    if repeated:
        return name, result, None
    actors = lookups.session(context, name, "name", archived=True)
    if subtree.parent not in ("", actors.session.parent):
        raise Refusal(pb.REASON_SESSION_NOT_FOUND, f"{subtree.parent} has no child {name}")
    if not request.tree and (descendants := sessions_after(context, name, "", 1)):
        raise has_children(name, descendants[0])
    return name, result, actors
