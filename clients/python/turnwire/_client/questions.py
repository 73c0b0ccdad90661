"""Reading the questions that turns ask, and responding to them."""

from functools import partial

from turnwire._client.base import Base
from turnwire._message import Message, id_of
from turnwire._reading import read
from turnwire._records import Listing, Question
from turnwire._requests import build
from turnwire._times import Instant, to_timestamp
from turnwire_api import v1 as pb


class Questions(Base):
    async def questions(
        self,
        under: str | None = None,
        *,
        project: str | None = None,
        request: str | Message | None = None,
        settled: bool = False,
        since: Instant | None = None,
        limit: int | None = None,
    ) -> Listing[Question]:
        """The open questions, or those of a session's tree or of a request's work. A pure read.

        With `settled` it lists the ended ones instead, each with its response.
        """
        await self._require("history", "questions")
        listing = build(
            pb.ListQuestionsRequest,
            under=self._qualify(under),
            project=project,
            message_id=None if request is None else id_of(request),
            settled=settled,
            since=to_timestamp("since", since),
        )
        return await self._list(
            listing, pb.ListQuestionsResponse, "questions", partial(read, Question), limit
        )

    async def question(self, id: str | Question) -> Question:
        """A question, open or ended. A pure read."""
        await self._require("history", "questions")
        request = build(pb.GetQuestionRequest, question_id=id_of(id))
        return read(Question, (await self._wire.unary(request, pb.GetQuestionResponse)).question)

    async def respond(
        self,
        id: str | Question,
        *,
        text: str | None = None,
        option: str | None = None,
        on_behalf_of: str | None = None,
        request_id: str | None = None,
    ) -> Question:
        """Responds to a question, as an approver or as the token whose request began the work.

        `on_behalf_of` names the person behind this token. Repeating a response with its
        `request_id` is harmless.
        """
        request = build(
            pb.RespondRequest,
            question_id=id_of(id),
            text=text,
            option=option,
            on_behalf_of=on_behalf_of,
            request_id=request_id or self._wire.new_id(),
        )
        await self._require("history", "questions")
        return read(Question, (await self._wire.response.call(respond=request)).respond.question)
