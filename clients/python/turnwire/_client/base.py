"""What every part of the client builds on."""

from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.message import Message as Proto

from turnwire._paging import next_page_size
from turnwire._records import Listing
from turnwire._sender import Sender

T = TypeVar("T")


class Base(Sender):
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
