"""Starting a private server, beside importing PyTorch. Each is a new Python process."""

import os
import subprocess
import sys

from bench.harness import Bench
from tests.harness import BINARY

TENSORS = 1000
OPENING = "import eindb, sys; print(eindb.open(sys.argv[1])['layer/0'].sum().item())"


def run(bench: Bench) -> None:
    server = bench.serve()
    count = bench.scaled(TENSORS)
    server.query(f"for i in range({count}):\n    save('layer/' + str(i), arange(10000) + i)").ok()
    server.stop()
    environment = os.environ | {"PATH": os.pathsep.join([str(BINARY.parent), *os.get_exec_path()])}

    def python(script: str) -> bytes:
        return subprocess.check_output([sys.executable, "-c", script, server.data], env=environment)

    assert int(python(OPENING)) == sum(range(10000))
    bench.compare(
        f"`import eindb`, `eindb.open` on {count:,} tensors, one query and the exit",
        lambda: python(OPENING),
        {"`import torch`": lambda: python("import torch")},
        2,
    )
