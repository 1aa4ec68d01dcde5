"""The example web app as a repository, with the packages that `make clients` installs."""

import shutil

import pytest

from support import ROOT, Repo, read_json

EXAMPLE = ROOT / "references" / "examples" / "web_shop"
PACKAGES = ROOT / ".venv" / "clients" / "node_modules"
SCENARIO = read_json(EXAMPLE / "issues" / "WEB-1.scenario.json")
FIX = ("src/cart.ts", "sum + line.product.cents,", "sum + line.product.cents * line.quantity,")


def web_shop(path):
    if not (PACKAGES / "typescript-eslint").is_dir():
        pytest.fail("missing TypeScript and ESLint: run `make clients`", pytrace=False)
    shutil.copytree(EXAMPLE, path, ignore=shutil.ignore_patterns("node_modules"))
    (path / "node_modules").symlink_to(PACKAGES, target_is_directory=True)
    repo = Repo(path)
    repo.commit()
    return repo


def edit(folder, name, old, new):
    text = (folder / name).read_text(encoding="utf-8")
    assert old in text
    (folder / name).write_text(text.replace(old, new), encoding="utf-8")
