"""Claude Code runs this before each prompt, its own too. It exits with 2 to block the prompt.

    python claude_hook.py SOCKET

It runs once a prompt, so it imports only the standard library. Whatever goes wrong is a refusal.
"""

import socket
import sys


def is_admitted(path: str, event: bytes) -> bool:
    try:
        with socket.socket(socket.AF_UNIX) as gate:
            gate.settimeout(30)
            gate.connect(path)
            gate.sendall(event)
            gate.shutdown(socket.SHUT_WR)
            return gate.recv(1) == b"y"
    except OSError:
        return False


if __name__ == "__main__" and not is_admitted(sys.argv[1], sys.stdin.buffer.read()):
    print("Turnwire runs this in a turn of its own.", file=sys.stderr)
    sys.exit(2)
