"""Serves Turnwire's agents over A2A 1.0, with no store of its own.

A context is a session, and its name says whose it is (`caller.py`). A task is a request to that
session, together with any that followed it up. Whatever a caller learns of a task is computed from
the session's transcript: `reader.py` fetches the entries, and `task_log.py` turns them into a task
and its events. So any gateway, at any time, gives the same answer, and every stream of a task has
the same events in the same order.

`handler.py` is the SDK's `RequestHandler`. `serving.py` puts the SDK's three transports before it.
"""
