"""Runs clang-tidy on each unit of a build folder, skipping those that passed before unchanged."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "eindb" / "tidy"


def fingerprint(unit: dict[str, str], setup: bytes) -> str:
    """A hash of all that the verdict depends on, the same in any checkout."""
    words = shlex.split(unit["command"])
    flags = words[: words.index("-o")]
    source = subprocess.run(
        [*flags, "-w", "-E", "-P", "-C", "-dD", "-dI", unit["file"]],
        cwd=unit["directory"],
        capture_output=True,
    ).stdout
    inputs = setup + " ".join(flags).encode() + unit["file"].encode() + source
    return hashlib.sha256(inputs.replace(bytes(ROOT), b"")).hexdigest()


def passes(unit: dict[str, str], build: Path, setup: bytes) -> bool:
    mark = PASSED / fingerprint(unit, setup)
    if mark.exists():
        return True
    command = [TIDY, "--quiet", "-p", str(build), unit["file"]]
    if Path(unit["file"]).is_relative_to(build / "tests"):
        # Catch2 takes an assertion apart by putting a comparison of its own in front.
        command.append("--checks=-bugprone-chained-comparison")
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode == 0:
        mark.touch()
    else:
        print(run.stdout, run.stderr, sep="", flush=True)
    return run.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = json.loads((build / "compile_commands.json").read_text())
    # What a build would generate is only embedded data.
    units = [unit for unit in units if Path(unit["file"]).exists()]
    # The first line is the version; later ones name the processor.
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    setup = version + (ROOT / ".clang-tidy").read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda unit: passes(unit, build, setup), units))
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
