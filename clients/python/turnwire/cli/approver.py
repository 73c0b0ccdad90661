"""Shows a session tree's confirmations as they open, and on a terminal takes their answers."""

import asyncio
import os
import sys
import termios
from contextlib import suppress

from turnwire import Client, Confirmation, TurnwireError
from turnwire.cli.confirmations import describe, how_to_answer
from turnwire.cli.output import remark
from turnwire.cli.screen import Screen
from turnwire.cli.text import visible

# Descendants in other projects are outside the session's event stream.
_POLL_SECONDS = 1.0
_WORDS = {"y": True, "yes": True, "n": False, "no": False}


class Approver:
    def __init__(self, client: Client, session: str, screen: Screen) -> None:
        self._client = client
        self._session = session
        self._screen = screen
        self._shown: set[str] = set()
        self._changed = asyncio.Event()

    def look_again(self) -> None:
        self._changed.set()

    async def attend(self) -> None:
        while True:
            self._changed.clear()
            try:
                found = await self._client.confirmations(self._session)
            except TurnwireError as error:
                if error.reason == "UNAVAILABLE":
                    continue
                return  # They are for someone who can read them.
            # One at a time: the others may have ended while this one was on the screen.
            if fresh := next((each for each in found if each.id not in self._shown), None):
                await self._present(fresh)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)

    async def _present(self, confirmation: Confirmation) -> None:
        self._shown.add(confirmation.id)
        async with self._screen.taken():
            for line in describe(confirmation):
                remark(line)
            try:
                if _at_terminal() and await self._put_to_user(confirmation):
                    return
            except TurnwireError as error:
                remark(visible(f"  not answered: {error.message}"))
            remark(how_to_answer(confirmation))

    async def _put_to_user(self, confirmation: Confirmation) -> bool:
        """Return whether it has ended, by this user's answer or otherwise."""
        ended = asyncio.create_task(self._client.wait(confirmation.id))
        typed = asyncio.create_task(_read_answer(confirmation.options))
        try:
            await asyncio.wait([ended, typed], return_when=asyncio.FIRST_COMPLETED)
        finally:
            ended.cancel()
            typed.cancel()
        if not typed.done():
            remark(f"\n  {ended.result().outcome} meanwhile")
            return True
        if (answer := typed.result()) is None:
            return False
        approve, option = answer
        answered = await self._client.answer(
            confirmation.id, approve=approve, option=option, generation=confirmation.generation
        )
        remark(f"  {answered.outcome}")
        return True


def _at_terminal() -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    with suppress(OSError):
        # The shell would stop a background job that touched its terminal.
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


async def _read_answer(options: list[str]) -> tuple[bool, str | None] | None:
    choices = "y or n, then an option if you like" if options else "y or n"
    while True:
        # Keys pressed before the question was shown are no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        remark(f"  Approve? ({choices}; Enter leaves it open) ", end="")
        line = await _read_line()
        if not line.endswith("\n"):  # End of input.
            remark("")
            return None
        if not line.strip():
            return None
        word, _, option = line.strip().partition(" ")
        if word.lower() in _WORDS and (not option or option in options):
            return _WORDS[word.lower()], option or None


async def _read_line() -> str:
    """Unlike `input` in a thread, this can be cancelled."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 4096).decode(errors="replace")
