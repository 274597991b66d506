"""Makes the wheel that holds the Python client, the server and the server's libraries.

Usage: build.py BINARY FOLDER
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# Libraries that are only headers leave no file for auditwheel to find.
HEADERS = [
    "CLI/CLI.hpp",
    "boost/version.hpp",
    "fast_float/fast_float.h",
    "kissfft/kissfft.hh",
    "nlohmann/json.hpp",
    "utf8cpp/utf8.h",
]


def run(*command: object) -> str:
    # auditwheel looks for patchelf on the PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    words = [str(word) for word in command]
    return subprocess.check_output(words, text=True, env=os.environ | {"PATH": path})


def only(folder: Path, pattern: str = "*") -> Path:
    (found,) = folder.glob(pattern)
    return found


def replace_line(file: Path, start: str, line: str) -> None:
    text, count = re.subn(rf"^{start}.*$", line, file.read_text(), flags=re.MULTILINE)
    assert count == 1, f"{file} has {count} lines that start with {start}"
    file.write_text(text)


def unpack(wheel: Path) -> Path:
    run("wheel", "unpack", "--dest", wheel.parent / "unpacked", wheel)
    return only(wheel.parent / "unpacked")


def pack(tree: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    run("wheel", "pack", "--dest-dir", folder, tree)


def build_client(work: Path) -> Path:
    # setuptools writes beside the source, and would pack what an earlier build left there.
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT / "clients/python", work / "source", ignore=leftovers)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", work / "client", source)
    return only(work / "client")


def add_server(tree: Path, binary: Path) -> None:
    run("install", "-D", "--strip", binary, tree / "eindb/bin/eindb")
    shutil.copy(HERE / "_eindb_command.py", tree)
    info = only(tree, "*.dist-info")
    with (info / "entry_points.txt").open("a") as entry_points:
        entry_points.write("\n[console_scripts]\neindb = _eindb_command:main\n")
    platform = sysconfig.get_platform().replace("-", "_")
    replace_line(info / "WHEEL", "Tag:", f"Tag: py3-none-{platform}")
    replace_line(info / "WHEEL", "Root-Is-Purelib:", "Root-Is-Purelib: false")


def package_of(path: str) -> str:
    """The installed Debian package that has this file. A `*` stands for any folders."""
    owners = {line.partition(":")[0] for line in run("dpkg-query", "--search", path).splitlines()}
    # Each build of OpenBLAS has the same file, under the same licence.
    return min(owners)


def add_licences(tree: Path) -> None:
    info = only(tree, "*.dist-info")
    bundled = info / "licenses/bundled"
    bundled.mkdir(parents=True)
    shutil.copy(HERE / "NOTICE", bundled)
    shutil.copytree("/usr/share/common-licenses", bundled / "common-licenses")

    # auditwheel has put a hash into each library's name.
    libraries = [re.sub(r"-[0-9a-f]{8}\.", ".", file.name) for file in tree.glob("eindb.libs/*")]
    packages = {package_of(f"/usr/include/{header}") for header in HEADERS}
    packages |= {package_of(f"*/{library}") for library in libraries}
    for package in packages:
        (bundled / package).mkdir()
        shutil.copy(f"/usr/share/doc/{package}/copyright", bundled / package)
    sources = run("dpkg-query", "-Wf", "${source:Package}=${source:Version}\n", *packages)
    (bundled / "sources.txt").write_text("\n".join(sorted(set(sources.split()))) + "\n")

    lines = "License-Expression: Apache-2.0 AND LicenseRef-bundled\nLicense-File: bundled/NOTICE"
    replace_line(info / "METADATA", "License-Expression:", lines)


def main(binary: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        tree = unpack(build_client(work))
        add_server(tree, binary)
        pack(tree, work / "linked")
        # It is packed once more below, so this time nothing is compressed.
        run("auditwheel", "repair", "-z", 0, "-w", work / "repaired", only(work / "linked"))
        tree = unpack(only(work / "repaired"))
        add_licences(tree)
        pack(tree, work / "finished")
        folder.mkdir(parents=True, exist_ok=True)
        print(shutil.copy(only(work / "finished"), folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
