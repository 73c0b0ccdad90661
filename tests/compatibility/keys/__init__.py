"""Data sets that hold every type of record, and every form of key, that the release stores.

A server can open old data without an error and still misread it. If it spells a receipt's key in
a new way, it finds no receipt, and runs a command twice. So each case here has three parts:

- `write` ran once, against the released server, in a project of its own. The attributes that it
  set are kept beside the data.
- `check` runs against today's server on that data, and shows by behaviour that it is honoured.
- `fault` is SQL that respells what the case stored. The check must then fail.

The cases use only the public API and SQL, so the server's code can be rearranged freely.
"""

from tests.compatibility.keys import receipts, records, request_ids  # noqa: F401
from tests.compatibility.keys.case import Case

CASES = {case.project(): case for case in Case.__subclasses__()}
