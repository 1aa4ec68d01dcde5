"""Writes `references/REFERENCE.md` from the parsers, schemas and rules: `make reference`."""

import json
from argparse import SUPPRESS, Action, ArgumentParser, _SubParsersAction
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from bug_hunter.cli.main import COMMANDS
from bug_hunter.core.resources import BUNDLE
from bug_hunter.reviewers.analyzers.hits import rule_table
from bug_hunter.reviewers.running import REVIEWERS, rule_ids_of

PAGE = BUNDLE / "references" / "REFERENCE.md"
_START = """# Flags and config keys

```sh
bug-hunter review --help
```

That prints a command's flags with examples, and `bug-hunter stage NAME --help` those of a stage.
`make reference` writes this page from the code. A flag is explained where it first appears."""
_CONFIG = """## bug-hunter.yaml

The file is optional, and lies at the top of the repository. A flag wins over a key."""


def page() -> str:
    keys = _keys(_schema("config.json"), "") | _keys(_schema("config_fix.json"), "")
    return "\n\n".join([_START, *_commands(), _CONFIG, _listing(keys), *_rules()]) + "\n"


def _commands() -> Iterator[str]:
    explained: set[tuple[str, str]] = set()
    for name, summary in COMMANDS.items():
        parser = ArgumentParser(add_help=False)
        import_module(f"bug_hunter.cli.{name}").configure(parser)
        flags = dict(_flags(parser, ""))
        repeated = [f"`{flag.split()[0]}`" for flag in flags if (flag, flags[flag]) in explained]
        also = f" It takes {', '.join(repeated)}." if repeated else ""
        yield f"## {name}\n\n{summary[0].upper()}{summary[1:]}.{also}"
        if own := {flag: text for flag, text in flags.items() if (flag, text) not in explained}:
            yield _listing(own)
        explained |= flags.items()


def _flags(parser: ArgumentParser, prefix: str) -> Iterator[tuple[str, str]]:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, inner in action.choices.items():
                yield from _flags(inner, f"{name} ")
        elif action.help != SUPPRESS and action.dest != "help":
            yield prefix + _usage(action), (action.help or "") % vars(action)


def _usage(action: Action) -> str:
    value = "|".join(map(str, action.choices or ())) or str(action.metavar or action.dest.upper())
    return " ".join([*action.option_strings[-1:], *([] if action.nargs == 0 else [value])])


def _schema(name: str) -> Any:
    return json.loads((BUNDLE / "schemas" / name).read_text(encoding="utf-8"))


def _keys(node: Mapping[str, Any], path: str) -> dict[str, str]:
    node = _schema(node["$ref"]) | node if node.get("$ref", "").startswith("config") else node
    choices = [f"`{each}`" for each in node.get("enum", ())]
    text = node.get("description", "") + (f" One of {', '.join(choices)}." if choices else "")
    keys = {path: text.strip()} if path and "config_fix.json" not in text else {}
    for key, inner in node.get("properties", {}).items():
        keys |= _keys(inner, f"{path}.{key}".lstrip("."))
    for kind, step in (("additionalProperties", ".NAME"), ("items", "[]")):
        if isinstance(inner := node.get(kind), dict):
            keys |= {k: v for k, v in _keys(inner, path + step).items() if k != path + step}
    return keys


def _rules() -> Iterator[str]:
    yield "## Built-in rules"
    yield "`disable_rules` takes any of these, and `ruff rule CODE` explains those of ruff."
    rules = {name: set(rule_ids_of(name)) for name in REVIEWERS}
    rules["both analyzers"] = set(rule_table("general"))
    yield "\n".join(f"- {name}: {', '.join(sorted(ids))}." for name, ids in rules.items() if ids)


def _listing(rows: Mapping[str, str]) -> str:
    return "\n".join(
        f"- `{name}`: {text.removesuffix('.')}." if text else f"- `{name}`"
        for name, text in rows.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
