"""What every part of the client builds on."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakSet

from google.protobuf.message import Message as Proto

from turnwire._errors import too_old
from turnwire._feed import Feed
from turnwire._paging import next_page_size
from turnwire._records import Listing
from turnwire._sender import Sender
from turnwire._watcher import Watcher
from turnwire_api import v1 as pb

T = TypeVar("T")


class Base(Sender):
    _watchers: WeakSet[Watcher[Any]]
    _features: frozenset[str] = frozenset()

    def _feed(self, watcher: Watcher[T]) -> Feed[T]:
        self._watchers.add(watcher)
        return Feed(watcher)

    async def _require(self, feature: str, what: str) -> None:
        """A server ignores the fields that it does not know, and would give a wrong result."""
        if feature not in self._features:
            server = await self._wire.unary(pb.GetServerRequest(), pb.GetServerResponse)
            self._features = frozenset(server.features)
        if feature not in self._features:
            raise too_old(what)

    async def _list(
        self,
        request: Any,
        response: type[Proto],
        field: str,
        convert: Callable[[Any], T],
        limit: int | None = None,
    ) -> Listing[T]:
        listing: Listing[T] = Listing()
        while size := next_page_size(limit, len(listing)):
            request.page_size = size
            page: Any = await self._wire.unary(request, response)
            listing.extend(map(convert, getattr(page, field)))
            listing.errors += [e for e in getattr(page, "errors", ()) if e not in listing.errors]
            listing.next_page_token = page.next_page_token or None
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        return listing
