"""Goes through the requests that are open over a link, a page at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from turnwire_actors.context import Context
from turnwire_actors.crossing.slices import Slice
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail.message import OPEN
from turnwire_api import v1 as pb

PAGE_REQUESTS = 64
_KEPT_BOOT_IDS = 64
_MAILBOXES_AT_ONCE = 256


@dataclass(slots=True)
class Audit:
    """One project's requests to one project behind a link."""

    project: str
    destination: str
    audited: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_BOOT_IDS))
    """Boot ids. There are several when the far end is a cluster."""
    is_auditing: bool = False
    is_urgent: bool = False
    """The audit follows a restart, so it does not pause between pages."""
    last_number: int = 0
    """The project's latest number when that audit was called for."""
    sessions: list[str] | None = None
    """Those that the audit has yet to finish, from last to first. None until it begins."""
    after: str = ""
    witness: str = ""
    """A session that had an open request when last seen. It saves a search for one."""
    page_size: int = PAGE_REQUESTS
    has_news: bool = False
    """Parcels have been added since the auditor last began to look for open requests."""


def asked_at(context: Context, destination: str) -> Steps[list[str]]:
    """The sessions at `project@link` that have taken a request from here, and not answered it."""
    queues, piece = context.messages.queues, Slice(context)
    project, _, link = destination.partition("@")
    prefix, suffix = f"{project}/", f"@{link}"
    names, found = list(queues.mailboxes), []
    for start in range(0, len(names), _MAILBOXES_AT_ONCE):
        if piece.is_over(_MAILBOXES_AT_ONCE // 16):
            yield MORE
        there = (to for to in names[start : start + _MAILBOXES_AT_ONCE] if to.endswith(suffix))
        found += [to for to in there if to.startswith(prefix) and queues.depth(to, OPEN)]
    return found


def open_requests(context: Context, to: str, after: str, last: int) -> Iterator[pb.Forwarded]:
    """The requests that a linked session has taken, from past the id `after` to a number."""
    for request in context.messages.queues.scan(to, [OPEN], context.number_of(after)):
        if request.number > last:
            return
        yield pb.Forwarded(message_id=context.id(request.number), sender=request.sender)


def next_page(context: Context, audit: Audit) -> Steps[list[tuple[str, pb.Forwarded]]]:
    """Each request, with its session. An empty page ends the audit, unless it has yet to begin."""
    if audit.sessions is None:
        # A request still in the outbox may have arrived before, so the audit waits for it to leave.
        audit.last_number = audit.last_number or context.counters.number
        unsent = context.outbox.lanes.get((audit.destination, pb.LANE_WORK))
        if unsent and int(next(iter(unsent))) <= audit.last_number:
            return []
        audit.sessions, audit.after = (yield from asked_at(context, audit.destination)), ""
    page: list[tuple[str, pb.Forwarded]] = []
    after, piece = audit.after, Slice(context)
    for to in reversed(audit.sessions):
        if piece.is_over():
            yield MORE
        requests = open_requests(context, to, after, audit.last_number)
        page += ((to, asked) for asked in islice(requests, audit.page_size - len(page)))
        after = ""
        if len(page) == audit.page_size:
            break
    if not page:
        audit.is_auditing, audit.page_size = False, PAGE_REQUESTS
    return page


def is_needed(context: Context, audit: Audit) -> Steps[bool]:
    """Whether a request is open at the destination, or on its way there."""
    if (audit.destination, pb.LANE_WORK) in context.outbox.lanes:
        return True
    if not context.messages.queues.depth(audit.witness, OPEN):
        audit.witness = next(iter((yield from asked_at(context, audit.destination))), "")
    return bool(audit.witness)
