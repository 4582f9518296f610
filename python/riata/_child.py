"""The riata program as a kept-alive child. The protocol is described in internal/bridge."""

import atexit
import contextlib
import mmap
import os
import signal as signals
import struct
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from typing import IO, Any, cast

from . import _message
from ._cores import unpinned
from ._errors import ARGUMENTS, ConvergenceError, FileError, InputError, RiataError, RiataWarning
from ._program import program

_PROTOCOL = 3
_RESERVE, _CALL, _RELEASE, _WORKING, _READY = range(1, 6)
_ORDER, _ANSWER = struct.Struct("=qq"), struct.Struct("=qqq")
_ERRORS = {"input": InputError, "convergence": ConvergenceError, "file": FileError}
_FOLDER = os.path.dirname(__file__)


def _nameless_file() -> IO[bytes]:
    if sys.platform == "linux" and hasattr(os, "memfd_create"):  # unlike /dev/shm, not limited in containers
        return open(os.memfd_create("riata"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _start(segment: IO[bytes]) -> "subprocess.Popen[bytes]":
    descriptor = segment.fileno()
    inherit: dict[str, Any] = {"pass_fds": [descriptor]}
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.get_osfhandle(descriptor)
        os.set_handle_inheritable(descriptor, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [descriptor]})
        inherit = {"startupinfo": startup, "creationflags": subprocess.CREATE_NO_WINDOW}
    command = [program(), "bridge", str(_PROTOCOL), str(descriptor)]
    pipe = subprocess.PIPE
    try:
        with unpinned():
            return subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, **inherit)
    except OSError as error:
        segment.close()
        raise RiataError(f"cannot start {command[0]}: {error.strerror}") from None


def _ending(status: int, last_words: str) -> str:
    # A program that tidies up before it obeys a signal reports that as a shell would.
    number = -status if status < 0 else status - 128
    name = next((known.name for known in signals.Signals if known == number), None)
    if name is None:
        return f"the riata program ended with status {status}: {last_words}".removesuffix(": ")
    hint = ", which the system also sends when memory runs out" if name == "SIGKILL" else ""
    return f"the riata program was ended by {name}{hint}"


class _Child:
    def __init__(self) -> None:
        self.segment = _nameless_file()
        self.process = _start(self.segment)
        self.orders, self.answers = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        self.memory: mmap.mmap | None = None
        _children.add(self)

    def exchange(self, pieces: list[_message.Piece]) -> Any:
        memory, _ = self.ask(_RESERVE, sum(piece.size for piece in pieces))
        _message.write(pieces, memory)
        _, reply, _ = _message.read(*self.ask(_CALL, 0))
        self.order(_RELEASE, 0)
        return reply

    def order(self, signal: int, size: int) -> None:
        with contextlib.suppress(OSError):  # if the child has ended, its last words say why
            self.orders.write(_ORDER.pack(signal, size))

    def ask(self, signal: int, size: int) -> tuple[mmap.mmap, int]:
        self.order(signal, size)
        signal = _WORKING
        while signal == _WORKING:
            answer = self.answers.read(_ANSWER.size)
            signal, offset, size = _ANSWER.unpack(answer.ljust(_ANSWER.size, b"\0"))
        if signal != _READY:
            words = (answer + self.answers.read()).decode(errors="replace").strip()
            raise RiataError(_ending(self.process.wait(), words))
        if self.memory is None or len(self.memory) != size:
            self.memory = mmap.mmap(self.segment.fileno(), size)
        return self.memory, offset

    def stop(self) -> None:
        self.process.terminate()
        self.forget()
        self.process.wait()

    def forget(self) -> None:
        _children.discard(self)
        for file in (self.orders, self.answers, self.segment):
            file.close()
        self.memory = None


_children: set[_Child] = set()
# A call takes a child off this list and puts it back, so threads that call at once have one each.
_idle: list[_Child] = []


def _take_idle() -> _Child | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


def call(method: str, /, **request: object) -> Any:
    """Run one method of the bridge, and raise its failure or return its result."""
    pieces = _message.plan(method, request, [])
    while (child := _take_idle()) and child.process.poll() is not None:
        child.stop()
    child = child or _Child()
    try:
        reply = child.exchange(pieces)
    except BaseException:  # Ctrl-C above all: ending the child is what stops the work
        child.stop()
        raise
    _idle.append(child)
    if failure := reply["failure"]:
        raise _ERRORS[failure["kind"]](failure["message"])._naming(failure["settings"] or (), ARGUMENTS)
    return reply["result"]


def warn(texts: Iterable[str] | None) -> None:
    """Raise each text as a warning on the line that called into this package."""
    for text in texts or ():
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(_FOLDER + os.sep):
            level, frame = level + 1, frame.f_back
        warnings.warn(text, RiataWarning, stacklevel=level)


@atexit.register
def shutdown() -> None:
    """End the idle riata programs now. The next call starts a new one."""
    while child := _take_idle():
        child.stop()


def _disown() -> None:
    """A fork must neither talk to its parent's children nor keep them alive."""
    _idle.clear()
    for child in list(_children):
        child.process.returncode = 0
        child.forget()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
