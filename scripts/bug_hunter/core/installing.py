"""Installing this checkout into the running Python, with no compiler. `make` runs this module."""

import subprocess
import sys
import sysconfig

from bug_hunter.core.resources import BUNDLE

IS_MUSL = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")  # as on Alpine
_NO_WHEEL_FOR_MUSL = "ast-grep-cli"  # Alpine has a package of its own
PIP = ["-m", "pip", "install", "--disable-pip-version-check"]


def install_arguments(extra: str = "") -> list[list[str]]:
    """The words of each call to pip or uv. A requirement's marker cannot tell musl from glibc."""
    if not IS_MUSL:
        return [["--quiet", "--editable", f".[{extra}]" if extra else "."]]
    import tomllib

    project = tomllib.loads((BUNDLE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"].get(extra, ())]
    libraries = [each for each in wanted if not each.startswith(_NO_WHEEL_FOR_MUSL)]
    return [["--quiet", *libraries], ["--quiet", "--no-deps", "--editable", "."]]


if __name__ == "__main__":
    for words in install_arguments():
        if status := subprocess.call([sys.executable, *PIP, *words], cwd=BUNDLE):
            sys.exit(status)
