"""Every stored key and request id that is built from parts.

These are part of the storage format. If one changed, what an earlier release stored would no longer
be found, and a repeated command would apply twice.
"""

from hashlib import sha256

# Records. A session's own records are under its address, and a project's under "".


def of_number(number: int) -> str:
    """For a turn, and for the state that it saved."""
    return str(number)


def in_order(number: int) -> str:
    """For parcels, unnamed children and groups of steps. The oldest sorts first."""
    return f"{number:014}"


def closed_task(one: str, other: str, task: str) -> str:
    return " ".join((task, *sorted((one, other))))


def cancel_hold(session: str) -> str:
    """A cancel's hold stands beside an operator's, since a human request lifts only the first."""
    return f"{session}#"


def descendant(ancestor: str, session: str) -> str:
    return f"{ancestor} {session}"


def steps_of(session: str) -> str:
    return f"{session} "


def step(session: str, scope: int, key: str) -> str:
    return f"{steps_of(session)}{in_order(scope)} {key}"


def group_of_step(step: str) -> str:
    return step.split(" ")[1]


HOLD, EXCEPTION = "hold", "exception"


def hold(what: str, scope: str) -> str:
    return f"{what} {scope}"


# The results of commands that must not apply twice.

BATCH_SEND, CANCEL, ROLLBACK, REQUEST_TURN = "batch", "cancel", "rollback", "turn"
DISCARD, DELETE, UPDATE = "discard", "delete", "update"


def result(command: str, session: str, caller: str, request_id: str) -> str:
    return " ".join(filter(None, (command, session, caller, request_id)))


def tombstone(sender: str, id: str) -> str:
    """For a cancel from another project that arrived before its message."""
    return f"stopped {sender} {id}"


def hashed(session: str) -> str:
    """Stands for a session's name in what outlives its deletion."""
    return sha256(session.encode()).hexdigest()[:32]


def old_state(session: str, turn: str) -> str:
    return f"{session} {turn}"


def milestone(child: str, id: str) -> str:
    return f"milestone {child} {id}"


# The request ids that the server gives messages. No caller can spell one, since it holds a tab.

MAIL, CONFIRMATION, QUESTION, ALARM = "mail", "confirmation", "question", "alarm"


def keyed(what: str, scope: int, key: str) -> str:
    return f"{what}\t{scope}\t{key}"


def forwarded(id: str) -> str:
    return f"from\t{id}"


def reply(request: int, request_id: str) -> str:
    return f"reply\t{request}\t{request_id}"


def resend(dead_letter: int) -> str:
    return f"resend\t{dead_letter}"
