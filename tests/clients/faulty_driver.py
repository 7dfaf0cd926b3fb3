"""usage: faulty_driver.py FAULT COMMAND...

Wrap a good driver so that its client has a fault, which the scenarios must then find.
"""

from __future__ import annotations

import json
import subprocess
import sys
import threading
from typing import IO


def forward_commands(fault: str, driver: IO[bytes]) -> None:
    with driver:
        for line in sys.stdin.buffer:
            command = json.loads(line)
            if fault == "no-resume" and command["do"] == "open":
                command["linger"] = -1  # This makes libcrier begin a new session every time.
            driver.write(json.dumps(command).encode() + b"\n")
            driver.flush()


def forward_events(fault: str, driver: IO[bytes]) -> None:
    last_message = b""
    for line in driver:
        kind = json.loads(line)["event"]
        if kind == "message":
            last_message = line
        if fault == "duplicate" and kind == "resumed":
            line += last_message
        if fault != "swallowed-gap" or kind != "gap":
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    process = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=forward_commands, args=(sys.argv[1], process.stdin)).start()
    forward_events(sys.argv[1], process.stdout)
    sys.exit(process.wait())
