"""A client's process, which can be frozen as by SIGSTOP. Its streams stay open meanwhile."""

from functools import partial


class Process:
    def __init__(self, world, send, role):
        self._world, self._send, self._role = world, send, role
        self._thaws_at = None
        self._unread = []

    def send(self, op):
        if op.then:
            op.then = partial(self._hear, op.then)
        return self._send(op)

    def freeze(self, seconds):
        self._world.note(f"frozen {self._role}")
        self._thaws_at = self._world.elapsed + seconds

    def thaw(self):
        self._thaws_at, unread, self._unread = None, self._unread, []
        for then, answer in unread:
            then(answer)

    def runs(self):
        if self._thaws_at is not None and self._thaws_at <= self._world.elapsed:
            self._world.note(f"thawed {self._role}")
            self.thaw()
        return self._thaws_at is None

    def _hear(self, then, answer):
        if self._thaws_at is None:
            then(answer)
        else:
            self._unread.append((then, answer))
