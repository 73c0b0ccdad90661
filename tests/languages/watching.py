async def first(client, session, pick):
    """The first thing that `pick` finds in a session's events."""
    async with client.watch(session) as events:
        async for event in events:
            if found := pick(event):
                return found
    raise AssertionError("the events ended")


async def question(client, session):
    """The open confirmation of a session or its descendants, once there is one."""

    def pick(event):
        found = event.snapshot.confirmations if event.snapshot else [event.confirmation]
        return next((each for each in found if each and not each.outcome), None)

    return await first(client, session, pick)
