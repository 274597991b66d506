"""`python -m eindb import FILE` and `python -m eindb export FILE`."""

from __future__ import annotations

import argparse
import signal
import sys
import warnings
from collections.abc import Sequence

from eindb import errors
from eindb._converters import FORMATS
from eindb._database import connect


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m eindb",
        description="Moves NetCDF, HDF5, Zarr, TIFF, Parquet, npz and safetensors files in and out "
        "of an eindb server, and PyTorch's checkpoints in.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    importing = commands.add_parser("import", help="store a file's arrays, in one commit")
    exporting = commands.add_parser("export", help="write the tensors under a prefix as one file")
    formats = ", ".join([*(row.name for row in FORMATS), "npz", "safetensors"])
    for command in (importing, exporting):
        command.add_argument("path", metavar="FILE")
        command.add_argument("--prefix", default="", help="what the tensors' names start with")
        command.add_argument("--format", help=f"where the file does not tell it: {formats}")
        command.add_argument("--strict", action="store_true", help="refuse in place of a warning")
        command.add_argument("--url", help="by default EINDB_URL, or http://127.0.0.1:8702")
        command.add_argument("--token", help="by default EINDB_TOKEN")
        command.add_argument("--ca-file", help="by default EINDB_CA_FILE")
    importing.add_argument("--chain", choices=["sync", "block"], help="block keeps every version")
    importing.add_argument("--replace", action="store_true", help="delete the rest of the prefix")
    importing.add_argument("--chunks", help="rows, auto, or extents such as 64,32,32")
    importing.add_argument("--compression", choices=["auto", "none", "max"])
    importing.add_argument("-m", "--message", help="kept in the history")
    exporting.add_argument("--commit", type=int, help="export the state at this commit")
    exporting.add_argument("--tag", help="export the state that this tag names")
    return parser


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(words: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(words))
    command, address = options.pop("command"), (options.pop("url"), options.pop("token"))
    try:
        with warnings.catch_warnings(), connect(*address, ca_file=options.pop("ca_file")) as db:
            warnings.showwarning = _show_warning
            if options.pop("strict"):
                warnings.simplefilter("error", errors.ConversionWarning)
            if command == "export":
                db.export_file(**options)
            else:
                print(*db.import_file(**options), sep="\n")
    except (errors.Error, errors.ConversionWarning, ImportError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no draft is left behind.
    sys.exit(main())
