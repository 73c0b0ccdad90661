"""The `turnwire` command."""

import io
import os
import sys
from itertools import takewhile

from turnwire.cli.app import app
from turnwire.cli.failure import report

_INTERRUPTED = 130


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its failures reach us as errors anyway.
    try:
        sys.exit(app(prog_name="turnwire", standalone_mode=False))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        # Parsing may be what failed, so the flag is looked for by hand.
        as_json = "--json" in takewhile(lambda word: word != "--", sys.argv)
        sys.exit(report(error, as_json=as_json))
