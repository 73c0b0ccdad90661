"""Outgoing webhooks, which lose nothing across a restart although the gateway stores nothing.

Each webhook has a mailbox on the server, subscribed to its events. The server puts a notification
there in the commit of each event. A notification has only an id, so the gateway reads the content
just before each attempt, and finds none if its session has been deleted. After a failed attempt it
mails itself the notification again for a later time, so the server keeps the retries too.

`running.py` sets all that up, `courier.py` drains one mailbox, `payloads.py` reads the content, and
`receiver.py` signs and posts it.
"""
