"""What the cases share: a handle on their project, and the SQL of their faults."""

import re
import socket
import time
import uuid
from contextlib import ExitStack, contextmanager
from typing import ClassVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from turnwire import SyncClient, TurnwireError
from turnwire_api import v1 as pb

DECADES = 90 * 365 * 86400
# With these, nothing ages out and no lease ends, however old the data is.
LIMITS = {"attempts": 1, "lease_seconds": 3600, "retention_seconds": 1 << 39}
LINK = "far"

_METHODS = {
    method.name: method
    for member in (pb.SendRequest, pb.Grant, pb.Session, pb.Confirmation, pb.Parcel)
    for service in member.DESCRIPTOR.file.services_by_name.values()
    for method in service.methods
}
_IN_PROJECT = "project = (SELECT id FROM projects WHERE name = '{project}')"
_IN_SERVER = "project = (SELECT id FROM projects WHERE name = '')"


class Case:
    fault: ClassVar[str]
    limits: ClassVar[dict] = {}
    """What today's server is given, beyond LIMITS."""
    needs_far_server = False

    @classmethod
    def project(cls):
        return re.sub(r"(?<!^)(?=[A-Z])", "-", cls.__name__).lower()


def respell_key(sort, like="%", *, server=False):
    where = f"sort = '{sort}' AND key LIKE '{like}' AND {_IN_SERVER if server else _IN_PROJECT}"
    return f"UPDATE records SET key = key || '~' WHERE {where}"


def respell_sort(sort):
    """For a record that is found by listing its sort, and whose key therefore means little."""
    return f"UPDATE records SET sort = sort || '~' WHERE sort = '{sort}' AND {_IN_PROJECT}"


def respell_inside(sort, old, new):
    """For a key within a record. The two spellings must have the same length."""
    where = f"sort = '{sort}' AND instr(data, CAST('{old}' AS BLOB)) AND {_IN_PROJECT}"
    return f"UPDATE records SET data = CAST(replace(data, '{old}', '{new}') AS BLOB) WHERE {where}"


def respell_column(column, like):
    where = f"{column} LIKE '{like}' AND {_IN_PROJECT}"
    return f"UPDATE messages SET {column} = {column} || '~' WHERE {where}"


def refusal(call, *arguments, **keywords):
    """The reason that the call is refused for, or None."""
    try:
        call(*arguments, **keywords)
    except TurnwireError as error:
        return error.reason
    return None


def link_table(address, token="tw_unused"):
    return f'[links.{LINK}]\naddress = "{address}"\ntoken = "{token}"\n'


@contextmanager
def link_that_is_down():
    """Holds a port without listening on it, so that every connection is refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield link_table(f"127.0.0.1:{held.getsockname()[1]}")


class Project(ExitStack):
    """Makes bare calls where the SDK would choose a request id, or renew a lease, by itself."""

    far = None
    """A client of the linked server, if the case needs that to be up."""

    def __init__(self, name, address, tokens, patience=60):
        super().__init__()
        self.name, self.tokens, self._address, self._patience = name, tokens, address, patience
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        self._channel = self.enter_context(grpc.insecure_channel(address, options))
        self._workers = {}
        self.client = self.client_of(tokens["writer"])

    def __truediv__(self, session):
        return session if "/" in session else f"{self.name}/{session}"

    def client_of(self, token):
        client = SyncClient(self._address, token=token, project=self.name, retry_seconds=10)
        return self.enter_context(client)

    def call(self, name, token=None, /, **fields):
        method = _METHODS[name]
        request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
        sort = self._channel.unary_stream if method.server_streaming else self._channel.unary_unary
        path = f"/{method.containing_service.full_name}/{name}"
        return sort(path, request.SerializeToString, response.FromString)(
            request(**fields),
            metadata=[("authorization", f"Bearer {token or self.tokens['writer']}")],
            timeout=self._patience,
        )

    def forward(self, **content):
        """Sends a parcel as the linked server's project `abroad`. Returns any refusal's reason."""
        response = self.call(
            "Forward",
            self.tokens["link"],
            project=self.name,
            source_project="abroad",
            parcels=[pb.Parcel(**content)],
        )
        return response.refusals[0].reason if response.refusals else None

    def agent(self, session):
        """Each session has an agent of its own, so a worker takes only the turns that are meant."""
        return f"{self.name}.{session}"

    def create(self, session, **options):
        self.client.create_session(session, agent=self.agent(session), **options)

    def take(self, session):
        """The next grant of a turn of this session."""
        if session not in self._workers:
            self._workers[session] = self.call(
                "Attach", agent=self.agent(session), worker_id=uuid.uuid4().hex, capacity=4
            )
        return next(event.grant for event in self._workers[session] if event.HasField("grant"))

    def start(self, session):
        """Starts a turn of this session, which is created if it is new. Returns the grant."""
        self.create(session)
        self.client.request(session, "work")
        return self.take(session)

    def end(self, token, state=pb.TURN_STATE_COMPLETED, **fields):
        return self.call("EndTurn", turn_token=token, state=state, **fields).turn

    def unread(self, session):
        return [message.body for message in self.client.peek(session)]

    def until(self, condition):
        deadline = time.monotonic() + self._patience
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)


def from_abroad(to, id="abroad:m1", **fields):
    """A message as a linked 0.1.0 server forwards it."""
    usual = {"sender": "abroad/peer", "kind": pb.KIND_INFORMATIONAL, "body": pb.Body(text="hello")}
    return pb.Message(
        id=id, to=f"{to}@here", enqueued_at={"seconds": 1_700_000_000}, **usual | fields
    )
