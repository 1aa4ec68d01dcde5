"""Detecting a project's workspaces, checks and dev server from its files. Nothing is run."""

import re
import shutil
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from bug_hunter.change.skipping import matches
from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.config import Values, parse_yaml, section
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, read_text
from bug_hunter.fix.config.model import TESTS
from bug_hunter.testing.environment import search_path
from bug_hunter.testing.runners import usual_command
from bug_hunter.testing.runners.command_lines import package_manager, scripts_at
from bug_hunter.testing.runners.protocol import text_at

_MANIFESTS = ("package.json", "pyproject.toml")
_DEEPEST = 4  # how many folder levels `**` matches


def manifest(path: Path) -> Values:
    """The settings in a JSON, TOML or YAML file, which are empty if it is missing."""
    if not path.is_file():
        return {}
    if path.suffix == ".json":
        values = parse_json(read_text(path), str(path))
    elif path.suffix == ".yaml":
        values = parse_yaml(read_bytes(path), str(path))
    else:
        try:
            values = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
    return values if isinstance(values, dict) else {}


def declared_patterns(root: Path) -> list[str]:
    """The workspace globs that the project declares for npm, yarn, pnpm or uv."""
    node = manifest(root / "package.json").get("workspaces")
    uv = section(section(manifest(root / "pyproject.toml"), "tool"), "uv")
    lists = (
        node.get("packages") if isinstance(node, dict) else node,
        manifest(root / "pnpm-workspace.yaml").get("packages"),
        section(uv, "workspace").get("members"),
    )
    patterns = [str(each) for listed in lists if isinstance(listed, list) for each in listed]
    return [pattern for pattern in patterns if stays_inside(pattern)]


def stays_inside(relative: str) -> bool:
    path = PureWindowsPath(relative)  # it knows both separators
    return not path.anchor and ".." not in path.parts


def find_workspaces(root: Path, patterns: Sequence[str]) -> tuple[str, ...]:
    excluded = [pattern[1:].removesuffix("/**") for pattern in patterns if pattern.startswith("!")]
    folders = {
        folder.relative_to(root).as_posix()
        for pattern in patterns
        if stays_inside(pattern)
        for folder in _expand(root, PureWindowsPath(pattern).parts)
        if folder != root and any((folder / name).is_file() for name in _MANIFESTS)
    }
    return tuple(sorted(folder for folder in folders if not matches(folder, excluded)))


def _expand(root: Path, parts: Sequence[str]) -> list[Path]:
    """Like `glob`, but it never walks through node_modules."""
    folders = [root]
    for part in parts:
        if part == "**":
            level = folders
            for _ in range(_DEEPEST):
                level = _children(level, "*")
                folders = folders + level
        else:
            folders = _children(folders, part.replace("**", "*"))
    return folders


def _children(folders: list[Path], pattern: str) -> list[Path]:
    return [
        child
        for folder in folders
        for child in folder.glob(pattern)
        if child.is_dir() and child.name != "node_modules" and not child.name.startswith(".")
    ]


def package_name(folder: Path) -> str:
    project = manifest(folder / "package.json") or section(
        manifest(folder / "pyproject.toml"), "project"
    )
    return str(project.get("name", ""))


def locate_workspace(root: Path, workspaces: Sequence[str], name: str) -> str | None:
    """The folder of a workspace, which a config may name by its path, package or folder name."""
    if not stays_inside(name):
        return None
    path = "/".join(PureWindowsPath(name).parts)
    if (root / path).is_dir():
        return path
    named = [folder for folder in workspaces if package_name(root / folder) == name]
    named = named or [folder for folder in workspaces if Path(folder).name == name]
    return named[0] if len(named) == 1 else None


_TYPE_CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types")
_TEST_SCRIPTS = ("test", "test:unit", "test-unit", "unit")
_PYTHON_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt")
_PYTHON_TESTS = ("test_*.py", "test*/*.py", "test*/*/*.py")
# Projects in these languages often lie in a folder of their own, such as `backend`.
_OWN_PROJECTS = {"python": "manage.py", "go": "go.mod", "rust": "Cargo.toml"}
_NOT_PROJECTS = re.compile(r"example|sample|demo|bench|fuzz|doc|test|vendor|tool|third")
_OTHER_TESTS = {
    "phpunit.xml*": "php vendor/bin/phpunit --log-junit {junit} {files}",
    "mvnw": "./mvnw test",
    "pom.xml": "mvn test",
    "gradlew": "./gradlew test",
    "build.gradle*": "gradle test",
}
_WEB_FRAMEWORKS = {"vite", "next", "nuxt", "astro", "react-scripts", "@angular/core", "parcel"}
_WEB_FRAMEWORKS |= {"webpack-dev-server", "express", "fastify"}
_PAGES = ("index.html", "public/index.html")
# These take their port from a flag, and not from $PORT.
_NEEDS_PORT_FLAG = re.compile(
    r"(?:^|\s)(?:vite|astro|ng serve|webpack serve|webpack-dev-server|parcel|next)\b[^&|;]*$"
)
_OWN_PORT = re.compile(r"(?:--port[ =]|\s-p |\bPORT=)(\d{2,5})\b")


def detect(root: Path, workspaces: Sequence[str]) -> Values:
    found = {
        "quality_checks": _checks(root, workspaces),
        "dev_server": _dev_server(root, workspaces),
        "shared_paths": _shared_workspaces(root, workspaces),
    }
    return {key: value for key, value in found.items() if value}


def _checks(root: Path, workspaces: Sequence[str]) -> Values:
    """A check runs in each workspace that has it, else at the top."""
    top = _commands(root, "")
    inner = {folder: _commands(root, folder) for folder in workspaces}
    covered = {kind for commands in inner.values() for kind in commands}
    checks: Values = {kind: {"command": top[kind]} for kind in top if kind not in covered}
    if "eslint" in top:  # its config also covers the workspaces without one of their own
        checks["eslint"] = {"command": top["eslint"]}
    for folder, commands in inner.items():
        for kind, command in commands.items():
            checks[f"{kind}:{folder}"] = {"command": command, "workspace": folder}
    return checks | _tests(root, workspaces)


def _tests(root: Path, workspaces: Sequence[str]) -> Values:
    """Each language's tests run at the top if they can, else in each package that has them."""
    top, checks = _test_commands(root), dict[str, Values]()
    marked = (
        file for mark in _OWN_PROJECTS.values() for file in sorted(root.glob(f"[!.]*/{mark}"))
    )
    projects = (file.parent.name for file in marked if not _NOT_PROJECTS.search(file.parent.name))
    for folder in dict.fromkeys(["", *workspaces, *projects]):
        for family, command in (_test_commands(root, folder) if folder else top).items():
            if not (folder and family in top):
                name = f"{TESTS}:{folder}" if folder else TESTS
                place = {"workspace": folder} if folder else {}
                checks[f"{name}:{family}" if name in checks else name] = {
                    "command": command
                } | place
    if checks:
        return checks
    others = [command for mark, command in _OTHER_TESTS.items() if _has(root, mark)]
    targets = re.findall(r"^(test|check) *:(?!=)", text_at(root, "Makefile"), re.M)
    others += [f"make {target}" for target in sorted(targets, reverse=True)]
    return {TESTS: {"command": others[0]}} if others else {}


def _test_commands(root: Path, workspace: str = "") -> dict[str, str]:
    """By family of languages."""
    folder = root / workspace
    found = {name: usual_command(folder, name) for name in ("javascript", *_OWN_PROJECTS)}
    scripts = {n for n, line in scripts_at(folder).items() if "no test specified" not in line}
    if script := next(filter(scripts.__contains__, _TEST_SCRIPTS), None):
        found["javascript"] = f"{package_manager(root)} run {script}"
    # A project in another language may have a few Python scripts.
    is_other = any(found[name] for name in ("go", "rust")) or _has(folder, *_OTHER_TESTS)
    has_tests = _has(folder, "manage.py", "test_*.py", "test*/**/test*.py")
    if not _is_python(folder) or (is_other and not has_tests):
        del found["python"]
    return {family: command for family, command in found.items() if command}


def _commands(root: Path, workspace: str) -> dict[str, str]:
    return _python_commands(root, workspace) | _node_commands(root, root / workspace)


def _is_python(folder: Path) -> bool:
    is_plain = _has(folder, "*.py") and not _has(folder, "package.json")
    return is_plain or _has(folder, "manage.py", *_PYTHON_MARKS, *_PYTHON_TESTS)


def _python_commands(root: Path, workspace: str) -> dict[str, str]:
    folder = root / workspace
    if not _is_python(folder):
        return {}
    tools = section(manifest(folder / "pyproject.toml"), "tool")
    commands = {}
    if "ruff" in tools or _has(folder, "ruff.toml", ".ruff.toml"):
        commands["ruff"] = "ruff check --no-fix --no-cache --output-format concise ."
    wants_mypy = "mypy" in tools or _has(folder, "mypy.ini", ".mypy.ini")
    if wants_mypy and shutil.which("mypy", path=search_path(root, root, workspace)):
        has_targets = section(tools, "mypy").keys() & {"files", "packages", "modules"}
        commands["mypy"] = "mypy" if has_targets else "mypy ."
    return commands


def _node_commands(root: Path, folder: Path) -> dict[str, str]:
    if not (package := manifest(folder / "package.json")):
        return {}
    scripts, run, commands = scripts_at(folder), f"{package_manager(root)} run", {}
    if script := next(filter(scripts.__contains__, _TYPE_CHECK_SCRIPTS), None):
        commands["typescript"] = f"{run} {script}"
    elif (settings := folder / "tsconfig.json").is_file():
        # Only a build follows references, and one with --noEmit may refuse to check anything.
        has_references = '"references"' in read_text(settings)
        commands["typescript"] = "tsc --build" if has_references else "tsc --noEmit"
    if _has(folder, "eslint.config.*", ".eslintrc*") or "eslintConfig" in package:
        commands["eslint"] = "eslint ."  # a `lint` script may rewrite files, or refuse warnings
    return commands


def _has(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _dependencies(package: Values) -> set[str]:
    lists = (package.get("dependencies"), package.get("devDependencies"))
    return {name for listed in lists if isinstance(listed, dict) for name in listed}


def _dev_server(root: Path, workspaces: Sequence[str]) -> Values:
    """The dev server of the first web app. Workspaces such as `web` and `app` are tried first."""
    likely = sorted(workspaces, key=lambda each: Path(each).name not in ("web", "app", "frontend"))
    for workspace in (*likely, ""):
        if server := server_of(root, workspace, only_web=True):
            return server
    return {}


def server_of(root: Path, workspace: str, *, only_web: bool = False) -> Values:
    package = manifest(root / workspace / "package.json")
    scripts = scripts_at(root / workspace)
    script = next(filter(scripts.__contains__, ("dev", "start", "serve")), None)
    is_web = _dependencies(package) & _WEB_FRAMEWORKS or _has(root / workspace, *_PAGES)
    if not script or (only_web and (not is_web or re.search(r"\bbuild\b", scripts[script]))):
        return {}
    manager = package_manager(root)
    server: Values = {"command": f"{manager} run {script}"}
    if _NEEDS_PORT_FLAG.search(scripts[script]) and not _OWN_PORT.search(scripts[script]):
        server["command"] += f"{' --' if manager == 'npm' else ''} --port {{port}}"
    elif port := _OWN_PORT.search(scripts[script]):
        server["port"] = int(port[1])
    return server | ({"workspace": workspace} if workspace else {})


def _shared_workspaces(root: Path, workspaces: Sequence[str]) -> list[str]:
    """The workspaces that several others depend on."""
    packages = {folder: manifest(root / folder / "package.json") for folder in workspaces}
    users = Counter(name for package in packages.values() for name in _dependencies(package))
    return [f"{folder}/" for folder, each in packages.items() if users[str(each.get("name"))] > 1]
