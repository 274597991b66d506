"""Runs the binary on a pseudo-terminal, as a person would."""

import os
import pty
import select
import subprocess
import termios
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tests.harness import BINARY, PATIENCE, wait_until


class Terminal:
    def __init__(self, *words: str, env: Mapping[str, str], cwd: Path):
        self._screen, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        # As the session's controlling terminal, it turns Ctrl-C into a signal, which tests that
        # run in the background of a script would otherwise pass on as ignored.
        command = ["env", "--default-signal=INT", "setsid", "--ctty", str(BINARY), *words]
        self.process = subprocess.Popen(
            command, stdin=device, stdout=device, stderr=device, env=env, cwd=cwd
        )
        os.close(device)
        self._unread = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    def press(self, keys: str) -> None:
        os.write(self._screen, keys.encode())

    def expect(self, text: str) -> str:
        """Waits for `text` to be printed, and returns what came before it."""
        while text.encode() not in self._unread:
            printed = b""
            with suppress(OSError):
                if select.select([self._screen], [], [], PATIENCE)[0]:
                    printed = os.read(self._screen, 1 << 16)
            assert printed, f"{text!r} never came after {self._unread!r}"
            self._unread += printed
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode().replace("\r\n", "\n")

    def prompt(self, prompt: str) -> str:
        """The same, and then waits until the line editor has taken over the keyboard."""
        before = self.expect(prompt)
        wait_until(lambda: not termios.tcgetattr(self._screen)[3] & termios.ICANON)
        return before

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE)
