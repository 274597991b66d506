"""Runs the examples of a page of the docs against a server.

The ```sh blocks of a page run in order, as one script. Comment lines that directly follow a
command are the end of its output, where `...` stands for any text. No command may fail, and no
error reply may appear unless the page shows it.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from tests.harness import BINARY, PATIENCE, Client, clean_environment

ADDRESS = re.compile(r"(http://)?(localhost|127\.0\.0\.1):8702")
SHOWN_OUTPUT = re.compile(r"(?<=[^\n]\n)((?:#(?: .*)?\n)+)")
SEPARATOR = "\n-- end of example --\n"

PRELUDE = f"""set -euo pipefail
curl() {{ command curl -qsS "$@"; }}
python() {{ "{sys.executable}" "$@"; }}
eindb() {{ "{BINARY}" "$@"; }}
"""


def code_blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def run_script(command: list[str], script: str, server: Client, folder: Path) -> str:
    """Gives `script` as the last argument, aimed at `server`, and returns what it prints."""
    result = subprocess.run(
        [*command, ADDRESS.sub(server.url, script)],
        cwd=folder,
        env=clean_environment() | {"EINDB_URL": server.url},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=PATIENCE,
    )
    output = result.stdout.decode(errors="replace")
    assert result.returncode == 0, f"{output[-2000:]}\n{result.stderr.decode()}"
    return output


def ends_as_shown(output: str, shown: str) -> bool:
    pattern = ".*".join(re.escape(part) for part in shown.strip().split("..."))
    return re.search(rf"(^|\n)[ ]*{pattern}\Z", output.rstrip(), re.DOTALL) is not None


def check_shell_examples(page: Path, server: Client, folder: Path) -> None:
    examples: list[tuple[str, str]] = []
    for block in code_blocks(page, "sh"):
        parts = [*SHOWN_OUTPUT.split(block), ""]
        examples += zip(parts[::2], parts[1::2], strict=True)
    assert examples, f"{page} has no examples"

    script = PRELUDE + "".join(f"{commands}printf %s '{SEPARATOR}'\n" for commands, _ in examples)
    outputs = run_script(["bash", "-c"], script, server, folder).split(SEPARATOR)[:-1]
    for (commands, comments), output in zip(examples, outputs, strict=True):
        shown = re.sub(r"^# ?", "", comments, flags=re.MULTILINE)
        report = f"{commands}printed:\n{output[-2000:]}"
        assert not shown or ends_as_shown(output, shown), f"{report}\nbut the page shows:\n{shown}"
        assert output.count('{"error":') <= shown.count('"error"'), report
