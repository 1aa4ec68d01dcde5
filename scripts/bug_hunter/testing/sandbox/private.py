"""Which of the user's files are private, and which are only installed packages."""

import os
from pathlib import Path

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core import git

_HOME_CREDENTIALS = (
    ".aws", ".azure", ".cargo/credentials", ".cargo/credentials.toml", ".claude.json",
    ".claude/.credentials.json", ".codex/auth.json", ".config/gcloud", ".config/gh",
    ".config/glab-cli", ".config/sops", ".docker/config.json", ".git-credentials", ".gnupg",
    ".gradle/gradle.properties", ".kube", ".m2/settings.xml", ".netrc", ".npmrc", ".pypirc", ".ssh",
)  # fmt: skip
# In a container we are often root, who can read the first of these too.
_SYSTEM_CREDENTIALS = (
    "shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "krb5.keytab", "kubernetes",
    "apt/auth.conf", "apt/auth.conf.d", "environment", "gitconfig", "npmrc", "pip.conf",
)  # fmt: skip
_KEY_FOLDERS = ("git-crypt", "crypt", "git-agecrypt")
# A copy borrows these from the user's checkout to run its tests.
_PACKAGE_FOLDERS = ("node_modules", "vendor", ".yarn", ".tox", ".nox")
_BUILD_FOLDERS = ("__pycache__", "target")


def credentials() -> list[Path]:
    """The usual places, whether or not they exist."""
    return [Path.home() / name for name in _HOME_CREDENTIALS]


def system_credentials() -> list[Path]:
    return [Path("/etc", name) for name in _SYSTEM_CREDENTIALS]


def private_files(worktree: Path) -> list[Path]:
    """The checkout's ignored files, decrypted ones, and the keys that decrypt them."""
    common = git.common_folder(worktree)
    if common is None or common.name != ".git":
        return []
    checkout = common.parent
    rows = os.fsdecode(git.git(checkout, "worktree", "list", "--porcelain")).splitlines()
    copies = [Path(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree ")]
    decrypted = (copy / name for name in encrypted_files(checkout) for copy in copies)
    keys = (common / name for name in _KEY_FOLDERS)
    ignored = (p for p in _ignored(checkout) if not (_is_installed(p) or _is_built_or_link(p)))
    return [*ignored, *decrypted, *keys]


def installed_packages(checkout: Path) -> list[Path]:
    usual = (f"--exclude={name}" for name in ("node_modules", ".venv", "venv"))
    try:
        return list(filter(_is_installed, _ignored(checkout, *usual)))
    except git.GitError:  # an exported tree
        return list(filter(_is_installed, checkout.iterdir()))


def _ignored(checkout: Path, *also: str) -> list[Path]:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [checkout / name for name in git.paths(checkout, *listing, *also)]


def _is_installed(path: Path) -> bool:
    real = Path(os.path.realpath(path))  # a link may have any name
    is_environment = any(os.access(real / name, os.F_OK) for name in ("pyvenv.cfg", "conda-meta"))
    return real.name in _PACKAGE_FOLDERS or is_environment or real.suffix == ".egg-info"


def _is_built_or_link(path: Path) -> bool:
    return path.name in _BUILD_FOLDERS or path.suffix in (".pyc", ".so") or path.is_symlink()
