"""A scratch home folder, in which the user's toolchains and package caches are still found."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bug_hunter.redaction.environment import is_private

# What may be read in a tool's folder, by the folder's usual name and the variable that moves it.
_TOOLCHAINS: dict[tuple[str, str], tuple[str, ...]] = {
    (".cargo", "CARGO_HOME"): ("bin", "registry", "git"),
    (".rustup", "RUSTUP_HOME"): ("toolchains", "settings.toml"),
    ("go", "GOPATH"): ("bin", "pkg/mod", "pkg/sumdb"),
    (".m2", "MAVEN_USER_HOME"): ("repository", "wrapper"),
    (".gradle", "GRADLE_USER_HOME"): ("caches/modules-2", "jdks"),
    (".cache", "XDG_CACHE_HOME"): (
        "node/corepack", "ms-playwright", "pypoetry/virtualenvs", "uv/archive-v0",
    ),
    (".local/share", "XDG_DATA_HOME"): (
        "uv/python", "uv/tools", "pnpm", "pipx/venvs", "mise/installs", "fnm", "virtualenvs", "gem",
    ),
    (".config", "XDG_CONFIG_HOME"): ("mise/config.toml",),
    ("", ""): (
        ".pyenv", ".nvm", ".volta", ".asdf", ".tool-versions", ".rbenv", ".sdkman/candidates",
        ".bun/bin", ".local/lib", ".local/pipx/venvs", ".pnpm-store", ".yarn/berry/cache",
        ".nuget/packages", "Library/pnpm", "Library/Caches/ms-playwright",
    ),
}  # fmt: skip
# These keep their values, and the folders that they name may be read.
TOOL_VARIABLES = (
    "PYENV_ROOT", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "PNPM_HOME", "GOROOT",
    "COREPACK_HOME", "GOMODCACHE", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "GEM_HOME",
    "PLAYWRIGHT_BROWSERS_PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH",
)  # fmt: skip
# Ways to the user's desktop and services, and caches that would be written to.
_OUTSIDE = re.compile(
    r"XDG_|DBUS_|DOCKER_|(?:WAYLAND_)?DISPLAY$|\w*_PROXY$|\w*_CACHE(?:_DIR)?$|RUSTC_WRAPPER$"
    r"|GO(?:TMPDIR|CACHEPROG)$|CARGO_BUILD_(?:TARGET|BUILD)_DIR$",
    re.IGNORECASE,
)
# Fail at once and say why, where a tool would keep trying to download.
_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "PIP_NO_INDEX": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    # Maven would distrust what came from a mirror that only the hidden settings.xml names.
    "MAVEN_ARGS": "--offline -Daether.enhancedLocalRepository.trackingFilename=untracked",
}


def toolchains() -> dict[str, Path]:
    """Those that exist, by their usual place in a home folder."""
    found: dict[str, Path] = {}
    for (usual, variable), parts in _TOOLCHAINS.items():
        folder = Path(os.environ.get(variable, "").split(os.pathsep)[0] or Path.home() / usual)
        found |= {str(Path(usual, p)): folder / p for p in parts if os.access(folder / p, os.R_OK)}
    return found


def private_environment(env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """`env` with a home and a temporary folder in `scratch`, and none of our credentials."""
    home, temporary = scratch / "home", scratch / "tmp"
    for folder in (home, temporary):
        folder.mkdir()
    for name, source in toolchains().items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # on Windows, links need a privilege
            (home / name).symlink_to(source)
    (home / ".cargo").mkdir(exist_ok=True)
    (home / ".cargo" / "config.toml").write_text(_cargo_sources(), encoding="utf-8")
    moved = {variable for _, variable in _TOOLCHAINS} - {"GOPATH"}  # Go only reads there
    kept = {
        name: value
        for name, value in env.items()
        if not (name in moved or _OUTSIDE.match(name))
        and not (os.environ.get(name) == value and is_private(name, value))
    }
    kept.setdefault("GOPATH", str(Path.home() / "go"))  # at a new path, Go would build modules anew
    places = dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    places |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary))
    places["xcrun_db"] = str(temporary / "xcrun_db")  # or macOS's git and cc take seconds to start
    prefixes = (Path(entry).parent for entry in env.get("PATH", "").split(os.pathsep))
    if found := next((p for p in prefixes if os.access(p / "pyvenv.cfg", os.F_OK)), None):
        places["UV_PROJECT_ENVIRONMENT"] = str(found)  # or `uv run` makes an empty one in the copy
    return kept | _OFFLINE | places | {"GIT_CONFIG_NOSYSTEM": "1"}  # that file is hidden


def named_folders() -> list[Path]:
    """Those that the user's own settings name: vendored crates, and whatever else tests need."""
    crates = re.findall(
        r"""(?m)^\s*(?:directory|local-registry)\s*=\s*["'](.*)["']""", _cargo_sources()
    )
    names = [*crates, *os.environ.get("BUG_HUNTER_SANDBOX_READ", "").split(os.pathsep)]
    return [path for path in map(Path, names) if path.is_absolute()]


def _cargo_sources() -> str:
    """Cargo files its downloads under the mirror that its settings name. Tokens are left out."""
    file = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "config.toml"
    text = file.read_text("utf-8", errors="replace") if os.access(file, os.R_OK) else ""
    tables = re.findall(r"(?ms)^\[(?:source|registries)\b.*?(?=^\[|\Z)", text)
    lines = (line for table in tables for line in table.splitlines())
    return "\n".join(line for line in lines if not is_private(line.rpartition("=")[0], line))
