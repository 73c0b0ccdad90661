"""Runs a remote A2A agent as a session: a session is a context, and a request is a task.

A remote agent need not drop a repeated message, so none is ever sent twice. Each send is a step,
which stores the task's id, and a later turn reads that task again (`exchange.py`). A request can
end while no turn runs, so the cancel of its task does not belong to a turn (`cancels.py`).
"""
