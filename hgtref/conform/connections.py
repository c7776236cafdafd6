"""The runner's side of the protocol: a connection to a child process or to Python functions."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from threading import Thread
from typing import IO, Protocol

from hgtref.conform import protocol
from hgtref.conform.json_values import Json
from hgtref.conform.verdict import Verdict
from hgtref.errors import HgtrefError, InputError

MAX_TIMEOUT_SECONDS = 10**6
_STDERR_TAIL_BYTES = 2_000
_QUOTED_LINE_BYTES = 200
_EXIT_TIMEOUT_SECONDS = 2.0
"""The time that a port has to exit after its input or its output is closed."""
_WATCHDOG_SCRIPT = 'read group && { read _; kill -s KILL -- "-$group"; }'
"""Reads a process group id, and kills the group when standard input reaches end of file."""


class PortProtocolError(HgtrefError):
    """A port crashed, timed out or wrote a malformed reply."""

    def __init__(self, verdict: Verdict, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict


class Connection(Protocol):
    """A channel to a port."""

    elapsed_seconds: float
    """The time from sending the last request to receiving its reply, without the runner's JSON."""

    def send_request(self, request: Json) -> Json:
        """Return the port's well-formed reply, or raise `PortProtocolError`."""


def _parse_reply(line: bytes, request: Json) -> Json:
    def make_error(reason: str) -> PortProtocolError:
        quoted = line[:_QUOTED_LINE_BYTES].decode(errors="replace").rstrip("\r\n")
        return PortProtocolError(Verdict.MALFORMED_REPLY, f"{reason}: {quoted!r}")

    try:
        reply = protocol.decode_line(line)
    except ValueError as error:
        hint = "write everything except replies to standard error"
        raise make_error(f"this line is not JSON ({error}); {hint}") from None
    if not isinstance(reply, dict) or ("result" in reply) == ("error" in reply):
        raise make_error('a reply is an object with either a "result" or an "error"')
    if reply.get("id") != request["id"]:
        raise make_error(f'the reply must have the "id" {request["id"]}')
    match reply:
        case {"result": _}:
            return reply
        case {"error": {"code": code}} if code in protocol.ERROR_CODES:
            return reply
    codes = ", ".join(protocol.ERROR_CODES)
    raise make_error(f'an "error" is an object whose "code" is one of {codes}')


class InProcessConnection:
    """A Python port. Requests and replies are serialized, as they would be for a pipe."""

    def __init__(self, port: object) -> None:
        self._port = port
        self.elapsed_seconds = 0.0

    def send_request(self, request: Json) -> Json:
        """Return the port's reply."""
        request_line = protocol.encode_line(request).encode()
        start = time.perf_counter()
        reply_line = protocol.handle_line(self._port, request_line)
        self.elapsed_seconds = time.perf_counter() - start
        return _parse_reply(reply_line.encode(), request)


def _start_watchdog() -> subprocess.Popen[bytes] | None:
    """Start a process that kills the port when this process ends, even by SIGKILL.

    The kernel closes the watchdog's input pipe on exit, so no signal handler is needed.
    """
    if sys.platform == "win32":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG_SCRIPT],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


class _PortProcess:
    """One run of a port, in its own process group so that its children are killed with it."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self._watchdog = _start_watchdog()
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            self._stop_watchdog()
            raise InputError(f"cannot start {shlex.join(command)}: {error.strerror}") from None
        if self._watchdog and self._watchdog.stdin:
            self._watchdog.stdin.write(b"%d\n" % self._process.pid)
        assert self._process.stdin
        assert self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._stderr_tail = b""
        self._has_replied = False
        self._io_thread: Thread | None = None
        self._stderr_thread = Thread(
            target=self._read_stderr, args=[self._process.stderr], daemon=True
        )
        self._stderr_thread.start()

    def _stop_watchdog(self) -> None:
        if self._watchdog:
            with self._watchdog:
                self._watchdog.kill()

    def _read_stderr(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]

    def exchange_line(self, line: bytes, timeout: float) -> bytes:
        """Write a line and read one. Either call may block, so a thread makes both."""
        reply_lines = []

        def write_and_read() -> None:
            with suppress(OSError):  # The port has exited, possibly after writing a line.
                self._stdin.write(line)
                self._stdin.flush()
            reply_lines.append(self._stdout.readline(protocol.MAX_LINE_BYTES + 1))

        self._io_thread = Thread(target=write_and_read, daemon=True)
        self._io_thread.start()
        self._io_thread.join(timeout)
        if not reply_lines:
            hint = "does the port end each reply with a line feed, and flush its output?"
            if self._has_replied:
                hint = "if the port is only slow, raise the timeout"
            raise PortProtocolError(Verdict.TIMED_OUT, f"no reply in {timeout:g} s: {hint}")
        if not reply_lines[0]:
            message = f"the port {self._describe_exit()} without replying"
            raise PortProtocolError(Verdict.CRASHED, message)
        self._has_replied = True
        return reply_lines[0]

    def _describe_exit(self) -> str:
        try:
            status = self._process.wait(_EXIT_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"

    def _is_blocked(self) -> bool:
        return self._io_thread is not None and self._io_thread.is_alive()

    def terminate(self, *, graceful: bool) -> str:
        """Kill the port's process group, and return the tail of its standard error.

        If `graceful`, first close the port's input and wait for it to exit.
        """
        try:
            if graceful and not self._is_blocked():
                with suppress(OSError, subprocess.TimeoutExpired):
                    self._stdin.close()
                    self._process.wait(_EXIT_TIMEOUT_SECONDS)
        finally:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._stop_watchdog()
            self._process.wait()
        for thread in filter(None, (self._io_thread, self._stderr_thread)):
            thread.join(_EXIT_TIMEOUT_SECONDS)
        if not self._is_blocked():  # Otherwise `close` would wait for the blocked read.
            self._stdout.close()
            with suppress(OSError):
                self._stdin.close()
        return self._stderr_tail.decode(errors="replace").strip()


class SubprocessConnection:
    """A port run as a command. It is restarted after each `PortProtocolError`."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._process: _PortProcess | None = None
        self.elapsed_seconds = 0.0

    def send_request(self, request: Json) -> Json:
        """Return the port's well-formed reply, or raise `PortProtocolError`."""
        process = self._process = self._process or _PortProcess(self._command)
        request_line = f"{protocol.encode_line(request)}\n".encode()
        try:
            start = time.perf_counter()
            reply_line = process.exchange_line(request_line, self._timeout)
            self.elapsed_seconds = time.perf_counter() - start
            return _parse_reply(reply_line, request)
        except PortProtocolError as error:
            self._process = None
            stderr = process.terminate(graceful=False)
            message = f"{error}\nIts standard error ends with:\n{stderr}" if stderr else str(error)
            raise PortProtocolError(error.verdict, message) from None

    def close(self) -> None:
        """Close the port's input, and kill the port if it does not exit."""
        if self._process:
            self._process.terminate(graceful=True)
            self._process = None


@contextmanager
def connect_to_port(port: object, timeout: float) -> Iterator[Connection]:
    """Yield a connection to `port`: a command as a list of arguments, or a Python port."""
    if not 0 < timeout < MAX_TIMEOUT_SECONDS:
        raise InputError(f"timeout must be > 0 and < {MAX_TIMEOUT_SECONDS:,} s, got {timeout}")
    if isinstance(port, str | os.PathLike):
        raise InputError(f"a command must be a list of arguments, such as ['./port'], got {port!r}")
    if not isinstance(port, list | tuple):
        yield InProcessConnection(port)
        return
    if not port:
        raise InputError("the command that starts the port is empty")
    with closing(SubprocessConnection([os.fspath(word) for word in port], timeout)) as connection:
        yield connection
