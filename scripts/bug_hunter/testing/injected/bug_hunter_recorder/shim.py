"""Stands in for `go` and `cargo`, to keep a report of their tests. Neither has plugins."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .channel import Writer
from .settings import VARIABLE, withdraw

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_NO_PLAIN_TESTS = re.compile(r"--?(?:c|n|h|help|list|no-run|bench|fuzz)(?:=.*)?")
_CARGO_NOISE = re.compile(r"-q|--quiet")  # would leave out the names of the tests


def main(shims: str, program: str, *arguments: str) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # The program gets it too, and decides.
    settings = json.loads(os.environ.get(VARIABLE, "{}"))
    inherited = dict(os.environ)
    withdraw(os.environ)
    search = os.pathsep.join(folder for folder in os.get_exec_path() if folder != shims)
    command = [shutil.which(program, path=search) or program, *arguments]
    actions = [word for word in arguments if not word.startswith(("-", "+"))]
    if not settings or actions[:1] != ["test"] or any(map(_NO_PLAIN_TESTS.fullmatch, arguments)):
        # A version manager may look for the real program on PATH, and must not find us again.
        sys.exit(subprocess.call(command, env={**inherited, "PATH": search}))
    runner = Path(program).stem
    writer = Writer(Path(settings["folder"]), settings["key"])
    report = writer.path.with_suffix(".report")
    launch = {"runner": runner, "command": command, "cwd": str(Path.cwd()), "env": {**os.environ}}
    writer.send({"kind": "launch", "report": str(report), **launch})
    sys.exit((_go if runner == "go" else _cargo)(command, report))


def _with(command: list[str], *options: str) -> list[str]:
    place = command.index("test", 1) + 1
    return [*command[:place], *options, *command[place:]]


def _kept(lines: Iterable[bytes], report: Path) -> Iterator[bytes]:
    with report.open("wb", buffering=0) as file:
        for line in lines:
            file.write(line)
            yield line


def _show(lines: Iterable[bytes]) -> None:
    for line in lines:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _cargo(command: list[str], report: Path) -> int:
    """Cargo names each target on stderr and its tests on stdout, so the two are joined."""
    has_format = any(word.startswith("--message-format") for word in command)
    command = [word for word in command if not _CARGO_NOISE.fullmatch(word)]
    if not has_format:
        command = _with(command, "--message-format=json-render-diagnostics")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        lines = _kept(process.stdout or (), report)
        _show(line for line in lines if has_format or not line.startswith(b'{"reason":'))
    return process.returncode


def _go(command: list[str], report: Path) -> int:
    words = [*os.environ.get("GOFLAGS", "").split(), *command]
    flags = {word.lstrip("-").replace("=true", "") for word in words if word.startswith("-")}
    names_packages = any(
        word.startswith(".") or not (word.startswith("-") or re.fullmatch("-[^=]*", before))
        for before, word in zip(command[1:], command[2:])
    )
    with subprocess.Popen(_with(command, "-json"), stdout=subprocess.PIPE) as process:
        lines = _kept(process.stdout or (), report)
        verbose = bool(flags & {"v", "test.v"})
        _show(lines if "json" in flags else _as_go_prints(lines, verbose, names_packages))
    if process.returncode == 1 and names_packages and "json" not in flags:
        _show([b"FAIL\n"] if report.stat().st_size else [])
    return process.returncode


def _as_go_prints(lines: Iterable[bytes], verbose: bool, names_packages: bool) -> Iterator[bytes]:
    """What `go test` would have printed without `-json`, where packages take turns."""
    waiting: dict[str, list[dict[str, Any]]] = {}
    for line in lines:
        event = (
            json.loads(line)
            if line.startswith(b"{")
            else {"Output": line.decode("utf-8", "replace")}
        )
        if "Package" not in event:
            yield _encoded([event.get("Output", "")])
            continue
        waiting.setdefault(event["Package"], []).append(event)
        for package, events in list(waiting.items()):
            end = events[-1] if events and "Test" not in events[-1] else {}
            has_ended = end.get("Action") in ("pass", "fail", "skip")
            if verbose:
                yield _encoded(each.get("Output", "") for each in events)
                events.clear()
            elif has_ended:
                is_brief = names_packages and end["Action"] != "fail"
                yield _encoded(list(_summary(events))[-1 if is_brief else 0 :])
            if not has_ended:
                break
            del waiting[package]
    for events in waiting.values():  # It was interrupted.
        yield _encoded(_summary(events))


def _encoded(texts: Iterable[str]) -> bytes:
    return "".join(texts).encode(errors="replace")


def _summary(events: list[dict[str, Any]]) -> Iterator[str]:
    """What the tests of a package printed, and the log of each one that failed."""
    printed = [(event.get("Test", ""), event["Output"]) for event in events if "Output" in event]
    fine = {event.get("Test") for event in events if event["Action"] in ("pass", "skip")}
    failed: dict[str, list[str]] = {}
    ending = []
    for test, text in printed:
        if text.startswith("=== ") or (test in fine and text.startswith(("--- ", "    "))):
            continue
        if test and text.startswith(("--- FAIL", "    ")):
            log, indent = failed.setdefault(test, []), "    " * test.count("/")
            log.insert(0 if text.startswith("---") else len(log), indent + text)
        elif test and not failed.get(test, [""])[0].lstrip().startswith("---"):
            yield text  # not logged but printed, which Go shows at once
        else:
            ending.append(text)
    order = {event.get("Test"): place for place, event in reversed(list(enumerate(events)))}
    for test in sorted(failed, key=lambda name: (order[name.partition("/")[0]], order[name])):
        yield from failed[test]
    yield from ending
