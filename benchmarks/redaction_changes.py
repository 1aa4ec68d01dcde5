"""Print every line of some projects that redaction would change, to be read for mistakes."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from bug_hunter.redaction import find_secrets

SKIPPED_FOLDERS = {".git", "__pycache__", "site-packages", "node_modules"}


def text_files(root: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(root.rglob("*")):
        if path.is_file() and SKIPPED_FOLDERS.isdisjoint(path.relative_to(root).parts):
            data = path.read_bytes()
            if b"\0" not in data:
                yield path, data.decode(errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path)
    for root in parser.parse_args().projects:
        total = changed = 0
        for path, text in text_files(root):
            lines = text.split("\n")
            secrets = {secret.line: secret for secret in find_secrets(text, path.as_posix())}
            total, changed = total + len(lines), changed + len(secrets)
            for number, secret in secrets.items():
                line = lines[number - 1]
                shown = line[max(0, line.find(secret.value) - 50) :].strip()[:120]
                print(f"{path.relative_to(root)}:{number}\t{secret.kind}\t{secret.value}\t{shown}")
        print(f"{root.name}: {changed} of {total} lines changed")


if __name__ == "__main__":
    main()
