"""The programs that a shell line starts, through any scripts of a package.json. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core import json_text
from bug_hunter.redaction.paths import read_inside

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_STEP = re.compile(rf"((?:{_QUOTED}|(?!&&)[^;\n])*)(?:&&|[;\n]|$)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# These only find a program, set variables or measure coverage.
_LAUNCHER = re.compile(
    r"(?:cross-env|env|npx(?: -\S+)*|(?:npm|pnpm|yarn) exec(?: --)?"
    r"|(?:c8|nyc)(?: -\S+(?: (?!node|mocha|tsx|npm|pnpm|yarn|jest|vitest)[^-\s]\S*)?)*) "
)
_MANAGERS = ("npm", "pnpm", "yarn")
_RUN_WORDS = ("run", "run-script", "-s", "--silent")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}


class Step(NamedTuple):
    line: str
    home: str = "."  # from the folder of the whole line
    scripts: tuple[str, ...] = ()  # those that led to it


def needs_shell(line: str) -> bool:
    return re.search(r"[|&;<>`\n]|\$\(", re.sub(_QUOTED, "", line.strip())) is not None


def split(line: str) -> tuple[dict[str, str], list[str]]:
    """The variables that a simple line sets, and its words. No words if it is not simple."""
    variables: dict[str, str] = {}
    try:
        words = [] if needs_shell(line) else shlex.split(line, posix=os.name != "nt")
    except ValueError:  # a quote is not closed
        words = []
    while True:
        variables.update(word.partition("=")[::2] for word in takewhile(_ASSIGNMENT.match, words))
        words = list(dropwhile(_ASSIGNMENT.match, words))
        if not (launcher := _LAUNCHER.match(" ".join(w.replace(" ", "_") for w in words))):
            return variables, words
        words = words[launcher[0].count(" ") :]


def join(variables: Mapping[str, str], words: Sequence[str]) -> str:
    """Double quotes, because a variable's value may name another."""
    values = {n: f'"{v}"' if "$" in v else shlex.quote(v) for n, v in variables.items()}
    return " ".join([*(f"{name}={value}" for name, value in values.items()), shlex.join(words)])


def package_at(folder: Path) -> dict[str, Any]:
    with suppress(json_text.JsonError):
        package = json_text.loads(read_inside(folder, "package.json") or b"{}")
        return package if isinstance(package, dict) else {}
    return {}


def scripts_at(folder: Path) -> dict[str, str]:
    scripts = package_at(folder).get("scripts")
    return {name: str(line) for name, line in scripts.items()} if isinstance(scripts, dict) else {}


def package_manager(root: Path) -> str:
    named = str(package_at(root).get("packageManager", "")).partition("@")[0]
    if named in _MANAGERS:
        return named
    return next((name for file, name in _LOCK_FILES.items() if (root / file).exists()), "npm")


def steps(line: str, folder: Path, home: str = ".", within: tuple[str, ...] = ()) -> Iterator[Step]:
    """In their order. A script gives way to its own steps, after those of its `pre` script."""
    exported: dict[str, str] = {}
    for text in filter(None, map(str.strip, _STEP.findall(line))):
        variables, words = split(text)
        if words[:1] == ["cd"] and len(words) == 2:
            home = Path(os.path.normpath(Path(home, words[1]))).as_posix()
        elif words[:1] == ["export"]:
            exported |= split(shlex.join(words[1:]))[0]
        elif not words:
            yield Step(text, home, within)
        else:
            for step in _expanded(words, folder, home, within):
                own, inner = split(step.line)
                whole = join(exported | variables | own, inner) if inner else step.line
                yield step._replace(line=whole)


def _expanded(words: list[str], folder: Path, home: str, within: tuple[str, ...]) -> Iterator[Step]:
    scripts, names, extra = scripts_at(folder / home), list[str](), list[str]()
    if words[0] in _SEQUENCERS:
        names = [name for word in words[1:] for name in scripts if fnmatch(name, word)]
    elif words[0] in _MANAGERS or words[:2] == ["node", "--run"]:
        rest = list(dropwhile((*_RUN_WORDS, "--run").__contains__, words[1:]))
        names, extra = [name for name in rest[:1] if name in scripts], rest[1:]
        if words[0] == "npm" and extra[:1] != ["--"] and set(extra) - set(_RUN_WORDS):
            names = []  # options of npm's own, such as --workspaces
        elif not names and words[0] != "npm" and rest[:1] in (["jest"], ["vitest"], ["mocha"]):
            words = rest
    if not names:
        yield Step(shlex.join(words), home, within)
    arguments = shlex.join(word for word in extra if word not in ("--", *_RUN_WORDS[2:]))
    for name in (name for name in names if name not in within):
        before = scripts.get(f"pre{name}", "")
        yield from steps(before, folder, home, (*within, name, f"pre{name}"))
        yield from steps(f"{scripts[name]} {arguments}", folder, home, (*within, name))
