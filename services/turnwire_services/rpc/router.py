"""Checks a call's rights, and sends it to its project."""

from collections.abc import AsyncGenerator
from typing import Any

from turnwire_actors import Caller, Refusal, arguments, check_call, denied, word
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.engine.call import ATTACH, Answers, Call, Sink
from turnwire_services.engine.engine import Engine
from turnwire_services.rpc.routes import LINK, ROUTES, TURN, Route

STOPPING = "the server is stopping"


class Router:
    """On one node, every project is this engine's."""

    def __init__(self, engine: Engine, authenticator: Authenticator) -> None:
        self.engine = engine
        self.authenticator = authenticator
        self.stopping = False

    def authorize(self, route: Route, bearer: Caller, request: Any) -> Caller:
        """Returns who the call acts as: its bearer, or the turn whose token it carries."""
        self.engine.stats.calls[route.name] += 1
        allowed, caller = route.allowed, bearer
        if TURN in allowed:
            token = getattr(route.carrier(request) if route.carrier else request, "turn_token", "")
            if token and bearer.owner:
                raise denied(f"{bearer.name} is an own token, and cannot act as a turn")
            if token and not bearer.link:
                caller = self.authenticator.turn(token)
        if caller.is_turn:
            if TURN not in allowed:
                raise denied(f"a turn cannot call {route.name}")
        elif caller.link:
            if LINK not in allowed:
                raise denied(f"a link's token cannot call {route.name}")
        elif isinstance(request, pb.RevokeTokenRequest) and request.name == caller.token:
            pass  # Signing out needs no role.
        elif allowed.isdisjoint(caller.roles):
            roles = [
                word(pb.Role, role) for role in sorted(r for r in allowed if isinstance(r, int))
            ]
            holder = "a link's token" if LINK in allowed else "a turn's token"
            needs = f"the role {' or '.join(roles)}" if roles else holder
            raise denied(f"{route.name} needs {needs}, which {caller.name} does not have")
        elif caller.owner:
            check_call(route.name, caller, request)
        return caller

    def locate(self, route: Route, caller: Caller, request: Any) -> str:
        if caller.is_turn:
            return caller.home  # A turn reaches other projects only through its outbox.
        assert route.locate
        return check_covers(caller, route.locate(request, caller))

    async def all_projects(self) -> list[str]:
        return await self.engine.store.projects()

    async def projects(self, caller: Caller) -> list[str]:
        """Every project that the caller covers."""
        if caller.is_turn:
            return [caller.home]
        return [name for name in await self.all_projects() if caller.covers(name)]

    def submit(
        self, route: Route, caller: Caller, request: Any, sink: Sink, id: int = 0, project: str = ""
    ) -> Call:
        """Gives an authorised call to its project, or to the one named."""
        if self.stopping:
            raise Refusal(pb.REASON_UNAVAILABLE, STOPPING)
        assert route.command
        lane = route.lane(request) if callable(route.lane) else route.lane
        request_id = route.request_id(request) if route.request_id else ""
        if route.command is ATTACH:
            self._check_attach(caller, request)
        else:
            project = project or self.locate(route, caller, request)
        call = Call(route.command, lane, project, caller, request, sink, id, request_id)
        self.dispatch(call)
        return call

    def dispatch(self, call: Call) -> None:
        self.engine.submit(call)

    def abandon(self, call: Call) -> None:
        self.engine.abandon(call)

    def watch_elsewhere(
        self, project: str, caller: Caller, request: pb.WatchRequest
    ) -> AsyncGenerator[pb.WatchResponse, None] | None:
        """The project's events, if another node has them."""
        return None

    async def stream(
        self, name: str, caller: Caller, request: Any, project: str = ""
    ) -> AsyncGenerator[Any, None]:
        sink = Answers()
        call = self.submit(ROUTES[name], caller, request, sink, project=project)
        try:
            while (answer := await sink.next()) is not None:
                yield answer
        finally:
            self.abandon(call)

    async def call(self, name: str, caller: Caller, request: Any, project: str = "") -> Any:
        answers = self.stream(name, caller, request, project)
        try:
            return await anext(answers)
        finally:
            await answers.aclose()

    def _check_attach(self, caller: Caller, request: pb.AttachRequest) -> None:
        limits = self.engine.limits
        arguments.name(limits, arguments.required(request.agent, "agent"), "agent")
        arguments.label(limits, arguments.required(request.worker_id, "worker_id"), "worker_id")
        arguments.check_ids(request.projects, "projects")
        for project in request.projects:
            check_covers(caller, arguments.name(limits, project, "projects"))


def check_covers(caller: Caller, project: str) -> str:
    if not caller.covers(project):
        text = f"the token of {caller.name} does not cover the project {project}"
        raise Refusal(pb.REASON_PERMISSION_DENIED, text, project=project)
    return project


def check_covers_all(caller: Caller, what: str) -> None:
    if caller.projects is not None:
        raise denied(f"{what} needs a token that covers every project")
