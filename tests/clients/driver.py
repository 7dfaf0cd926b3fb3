"""The runner's end of the conversation with a driver, which README.md describes."""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from values import from_json, to_json
from wire import TIMEOUT, require

Event = dict[str, Any]


class Driver:
    """A driver's process. Each event waits in `events` until a scenario takes it."""

    def __init__(self, command: list[str], is_verbose: bool) -> None:
        self.events: list[Event] = []
        self._is_verbose = is_verbose
        self._last_id = 0
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         start_new_session=True)
        threading.Thread(target=self._read_lines, daemon=True).start()
        self.transports: list[str] = self.expect("ready")["transports"]

    def _read_lines(self) -> None:
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def _trace(self, arrow: str, line: bytes) -> None:
        if self._is_verbose:
            print(arrow, line[:300].decode(errors="replace").rstrip(), file=sys.stderr)

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self._process.wait()

    def finish(self) -> None:
        """End the driver's input, and require a clean exit."""
        self._process.stdin.close()
        try:
            status = self._process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError("the driver did not exit at the end of its input") from None
        require(status == 0, f"the driver exited with {status}")

    def send(self, do: str, **fields: Any) -> int:
        """Send a command, and return its id."""
        self._last_id += 1
        if "args" in fields:
            fields["args"] = to_json(fields["args"])
        line = json.dumps({"do": do, "id": self._last_id} | fields).encode() + b"\n"
        self._trace(">", line)
        self._process.stdin.write(line)
        self._process.stdin.flush()
        return self._last_id

    def expect(self, kind: str, **fields: Any) -> Event:
        """Wait for the first event of this kind with these fields, and take it."""
        wanted = ({"event": kind} | fields).items()
        deadline, at = time.monotonic() + TIMEOUT, 0
        while True:
            if at == len(self.events):
                self._receive(deadline, f"{kind} {fields or ''}")
            if wanted <= self.events[at].items():
                return self.events.pop(at)
            at += 1

    def _receive(self, deadline: float, awaited: str) -> None:
        try:
            line = self._lines.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            raise AssertionError(f"timed out waiting for {awaited}; the last events that no step "
                                 f"took are {str(self.events[-8:])[:2000]}") from None
        require(line, f"the driver ended while the scenario waited for {awaited}")
        self._trace("<", line)
        event = json.loads(line.decode(errors="replace"))
        if "args" in event:
            event["args"] = from_json(event["args"])
        self.events.append(event)

    def take(self, *kinds: str) -> list[Event]:
        """Take the events of these kinds that came before the last one that was awaited."""
        taken = [event for event in self.events if event["event"] in kinds]
        self.events = [event for event in self.events if event["event"] not in kinds]
        return taken

    def result(self, ident: int) -> Event:
        """Wait for the result of a command, which must have succeeded."""
        result = self.expect("result", id=ident)
        require("error" not in result, f"a command failed: {result}")
        return result

    def failure(self, ident: int, error: str) -> str:
        """Wait for a command to fail with this error, and return its text."""
        result = self.expect("result", id=ident)
        require(result.get("error") == error, f"expected the error {error}, but got {result}")
        require(result.get("text"), f"an error has no text: {result}")
        return result["text"]

    def do(self, do: str, **fields: Any) -> Event:
        return self.result(self.send(do, **fields))

    def fails(self, error: str, do: str, **fields: Any) -> str:
        return self.failure(self.send(do, **fields), error)
