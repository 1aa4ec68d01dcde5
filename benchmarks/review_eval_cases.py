"""Real bugs as changes to review, built from published wheels. None of their code is run.

A case names a function that one release fixed. Putting its earlier version into the fixed release
is a change that introduces the bug; the way back is the fix. Both versions lose their comments and
docstring, which would tell a reviewer what the fix was for.
"""

import ast
import subprocess
import sys
import textwrap
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.errors import InputError

MANIFEST = Path(__file__).with_suffix(".toml")

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Case(NamedTuple):
    package: str
    buggy: str
    fixed: str
    file: str
    function: str
    bug: str


class Version(NamedTuple):
    text: str  # of the case's file
    lines: range  # of its function


def load_cases(manifest: Path) -> list[Case]:
    return [Case(**row) for row in tomllib.loads(manifest.read_text(encoding="utf-8"))["case"]]


def wheel_of(package: str, version: str, cache: Path) -> Path:
    folder = cache / f"{package}-{version}"
    if not any(folder.glob("*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        wanted = ["--no-deps", "--only-binary=:all:", f"--dest={folder}", f"{package}=={version}"]
        done = subprocess.run([*pip, *wanted], capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"pip cannot download {package} {version}: {done.stderr.strip()}")
    return next(folder.glob("*.whl"))


def unpack(case: Case, cache: Path, folder: Path) -> tuple[Version, Version]:
    """Put the fixed release in `folder`. Gives the case's file with the bug and without."""
    with zipfile.ZipFile(wheel_of(case.package, case.fixed, cache)) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if name.endswith(".py")])
        fixed = wheel.read(case.file).decode()
    with zipfile.ZipFile(wheel_of(case.package, case.buggy, cache)) as wheel:
        buggy = wheel.read(case.file).decode()
    return _spliced(fixed, buggy, case), _spliced(fixed, fixed, case)


def _spliced(host: str, donor: str, case: Case) -> Version:
    place, function = _find(host, case), _find(donor, case)
    if ast.get_docstring(function):
        del function.body[0]
    new = textwrap.indent(ast.unparse(function), " " * place.col_offset).split("\n")
    first = min(node.lineno for node in (place, *place.decorator_list))
    lines = host.split("\n")
    lines[first - 1 : place.end_lineno] = new
    return Version("\n".join(lines), range(first, first + len(new)))


def _find(source: str, case: Case) -> Function:
    """The last of its name, since overloads come first."""
    node: ast.AST | None = ast.parse(source)
    for name in case.function.split("."):
        body = reversed(getattr(node, "body", []))
        node = next((child for child in body if getattr(child, "name", None) == name), None)
    if not isinstance(node, Function):
        raise InputError(f"{case.package}: {case.file} has no function {case.function}")
    return node
