"""The settings of one back end, and what its requests cost."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bug_hunter.agents.protocol import Usage
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError

_MILLION = 1_000_000
_CACHED_SHARE, _WRITE_SURCHARGE = 0.1, 0.25  # of the input price, at Anthropic and at OpenAI
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_SHELL_SYNTAX = re.compile(r"[|&;<>$`]|^\w+=")


@dataclass(frozen=True)
class Options:
    """schemas/config_backends.json describes each key."""

    name: str
    model: str = ""
    command: str = ""
    base_url: str = ""
    key_env: str = ""
    pass_env: Sequence[str] = ()
    price: Mapping[str, float] | None = None
    sandbox: bool = True
    max_turns: int | None = None
    max_output_tokens: int | None = None

    def words(self, default: str = "") -> list[str]:
        """The command's words. Paths are made absolute, since it runs among untrusted files."""
        line = self.command or default
        if _SHELL_SYNTAX.search(_QUOTED.sub("", line)):
            return ["cmd", "/c", line] if os.name == "nt" else ["sh", "-c", line]
        try:
            words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        except ValueError as error:
            raise InputError(f"cannot read the command of {self.name}: {error}") from error
        if not words:
            raise InputError(f"{self.name} names no program", remedy="Write `command:./my-model`.")
        program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111 (it keeps a `./`)
        return [
            _absolute_if_file(program or words[0], bool(program)),
            *map(_absolute_if_file, words[1:]),
        ]

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.price is None:
            return None
        return (
            input_tokens * self.price["input"] + output_tokens * self.price["output"]
        ) / _MILLION

    def usage(
        self, input_tokens: int, output_tokens: int, cache: Mapping[str, Any] | None = None
    ) -> Usage:
        """`cache` says, in OpenAI's words, how many input tokens were read from it and written."""
        if (dollars := self.cost(input_tokens, output_tokens)) is not None and self.price and cache:
            full = self.price["input"]
            saved = full - self.price.get("cached_input", full * _CACHED_SHARE)
            dollars -= (cache.get("cached_tokens") or 0) * saved / _MILLION
            dollars += (cache.get("cache_write_tokens") or 0) * full * _WRITE_SURCHARGE / _MILLION
        return Usage(input_tokens, output_tokens, dollars)


def _absolute_if_file(word: str, may_be_file: bool = True) -> str:
    is_file = may_be_file and os.path.isfile(word)  # noqa: PTH113 (a long word is no error)
    return str(Path(word).absolute()) if is_file else word


def identity(kind: str, *parts: object) -> str:
    """A back end's cache key. It is a digest, since a command or a URL may hold a secret."""
    return f"{kind}:{digest(ascii(parts), 16)}"


def anthropic_usage(reported: Mapping[str, Any], options: Options) -> Usage:
    plain, read, written = (
        reported.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_")
    )
    cache = {"cached_tokens": read, "cache_write_tokens": written}
    return options.usage(plain + read + written, reported.get("output_tokens") or 0, cache)
