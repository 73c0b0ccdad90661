"""Running a server: its settings, tokens, backups, links and cluster."""

import asyncio
import os
import tempfile
from collections.abc import Iterable
from contextlib import aclosing
from pathlib import Path
from typing import BinaryIO

from turnwire._client.base import Base
from turnwire._enums import Origin, OriginWord, Role, RoleWord, wire_name
from turnwire._reading import read
from turnwire._requests import build
from turnwire._sender import names
from turnwire._server_records import Cluster, IssuedToken, Link, Progress, ServerInfo, Token
from turnwire._times import Seconds, to_duration
from turnwire_api import v1 as pb


def _write_and_sync(file: BinaryIO, chunk: bytes) -> None:
    """One sync of the whole file would hold up the commits of a server on the same disk."""
    file.write(chunk)
    file.flush()
    os.fsync(file.fileno())


class Operations(Base):
    async def server_info(self) -> ServerInfo:
        """The server's version, settings, projects and attached workers."""
        return read(ServerInfo, await self._wire.unary(pb.GetServerRequest(), pb.GetServerResponse))

    async def create_token(
        self,
        name: str,
        *,
        roles: Iterable[RoleWord] = (),
        projects: Iterable[str] = (),
        origin: OriginWord = "service",
        link: str | None = None,
        own: bool = False,
        expires: Seconds | None = None,
    ) -> IssuedToken:
        """Creates a token for `projects`, or for every project. No role implies another.

        An `own` token reaches only its own requests and the sessions that it created. With
        `expires`, a token lasts that long.
        """
        token = build(
            pb.Token,
            name=name,
            origin=wire_name(Origin, origin),
            projects=names("projects", projects),
            roles=[wire_name(Role, role) for role in names("roles", roles)],
            link=link,
            own=own,
        )
        request = build(pb.CreateTokenRequest, token=token, expires=to_duration("expires", expires))
        if own or expires is not None:
            await self._require("history", "own or expiring tokens")
        return read(IssuedToken, await self._wire.once(request, pb.CreateTokenResponse))

    async def tokens(self) -> list[Token]:
        """The tokens, without their secrets."""
        response = await self._wire.unary(pb.ListTokensRequest(), pb.ListTokensResponse)
        return [read(Token, token) for token in response.tokens]

    async def revoke_token(self, name: str) -> None:
        """Revokes a token, and ends its open streams and waits."""
        await self._wire.unary(build(pb.RevokeTokenRequest, name=name), pb.RevokeTokenResponse)

    async def backup(self, path: str | os.PathLike[str]) -> int:
        """Writes a consistent copy of the database, whole or not at all. Returns its size."""
        target = Path(path)
        await self.server_info()  # Outlasts an outage, which the stream itself does not.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".turnwire-") as folder:
            partial = Path(folder, "backup")
            partial.touch(0o600)
            stream = self._wire.connection.responses(pb.BackupRequest(), pb.BackupResponse)
            with partial.open("wb") as file:
                async with aclosing(stream) as responses:
                    async for response in responses:
                        await asyncio.to_thread(_write_and_sync, file, response.chunk)
            size = partial.replace(target).stat().st_size
        parent = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(parent)  # The new name must survive a power cut too.
        finally:
            os.close(parent)
        return size

    async def links(self) -> list[Link]:
        """Linked servers, and what waits for each."""
        response = await self._wire.unary(pb.ListLinksRequest(), pb.ListLinksResponse)
        return [read(Link, link) for link in response.links]

    async def progress(self, project: str | None = None) -> list[Progress]:
        """The long commands under way in a project, or in all that the token covers."""
        request = build(pb.ListProgressRequest, project=project)
        response = await self._wire.unary(request, pb.ListProgressResponse)
        return [read(Progress, one) for one in response.progress]

    async def cluster(self) -> Cluster:
        """The nodes, and the projects that each owns."""
        return read(Cluster, await self._wire.unary(pb.GetClusterRequest(), pb.GetClusterResponse))
