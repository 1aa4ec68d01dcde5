"""What one file says, in terms that all languages share. It depends on no other file.

A *reference* is an expression reduced to the steps that lead to its target, joined by `|`:

    helper|()              call `helper`, a name of this file
    @pkg.db|Store|()|save  import `pkg.db`, take `Store`, call it, take `save`
    Cart|~|total           `total` of any instance of `Cart`, as in `self.total`

The empty reference means "unknown". An *entry* says what a name is: a letter, then references.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from bug_hunter.core import digests

STEP = "|"
IMPORT = "@"  # starts a first step that names a module
CALL = "()"
INSTANCE = "~"  # an instance of the class or of a subclass
SUBCLASS = "*"  # the class or a subclass
SUPER = "^"
WRAP, UNWRAP = "<", ">"  # put an instance into a container, such as a Result, and take it out
MAX_REFERENCE_LENGTH = 400  # builder chains would otherwise cost quadratic space

FUNCTION = "f"  # followed by what it returns
PROPERTY = "p"  # followed by what it returns
CLASS = "c"  # followed by its bases
NAMESPACE = "n"  # an object literal or inline module, followed by what it takes names from
ALIAS = "="  # followed by what it stands for
BASE_SEPARATOR = ";"
UNKNOWN_BASE = "?"
CONSTRUCTORS = ("__init__", "constructor", "<init>")
STARS = "*"  # the name of the namespace entry that lists a file's star imports

WRAPPER = "<wrapper>"  # a member of a function: the decorator whose code runs when it is called
ANY_NAME = "*"  # among the unsure names, it stands for all
FILE_NODE = ""  # the name of the node that holds top-level code
IMPORTS = "@"  # the key under which a file's imports are listed among its uses


# What a function is called that may well expect a coroutine or a promise.
TAKES_PENDING = re.compile(
    r"(?i)wait|future|task|gather|run|resolve|promise|sync|defer|coro|spawn|schedule|timeout"
    r"|^(append|add|push|set|expect|then|use|pipe)$"
)


# Why a file that may well be valid was given up on. Only generated code meets the first limit.
Limit = Literal["size", "work"]


class UnreadableSourceError(Exception):
    """A file that gives no facts. The message says why."""

    limit: Limit | None = None


class MinifiedError(UnreadableSourceError):
    limit = "size"


class Symbol(NamedTuple):
    name: str
    kind: str
    start: int
    end: int
    is_test: bool
    body_hash: str


class Signature(NamedTuple):
    """How a function may be called."""

    line: int
    positional: tuple[str, ...]  # without the receiver
    required: int  # how many of them have no default
    variadic: bool = False
    is_async: bool = False
    receiver: bool = False  # called through its class, it takes the instance first
    positional_only: int = 0
    keyword_only: tuple[str, ...] = ()
    required_keywords: tuple[str, ...] = ()
    any_keyword: bool = False
    may_defer: bool = False  # though not async, it may return a promise
    checked: bool = True  # False in JavaScript, where surplus arguments do no harm


class Arguments(NamedTuple):
    positional: int
    keywords: tuple[str, ...] = ()
    spread: bool = False  # there may be more than can be counted
    last_line: int = 0


ResultUse = Literal["consumed", "tested", "passed", "returned", "dropped", "other"]


def use_of_variable(uses: Collection[ResultUse]) -> ResultUse:
    """What becomes of a result that is kept in a variable with these uses."""
    if "consumed" in uses:
        return "consumed"
    return (
        "other" if "other" in uses else min(uses, key=get_args(ResultUse).index, default="dropped")
    )


class Site(NamedTuple):
    """One place where a reference is written."""

    reference: str
    line: int
    arguments: Arguments | None = None  # set if the reference is called here
    result: ResultUse = "other"  # "other" includes awaiting it
    is_import: bool = False
    is_for_types: bool = False  # only a type checker reads it


# None for the graph. A review passes the references whose sites it wants, and gets signatures too.
Wanted = Collection[str] | None


@dataclass
class Facts:
    symbols: list[Symbol] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # "Class.member" to its entry
    uses: dict[str, set[str]] = field(default_factory=dict)  # node name to references
    problem: str = ""  # set if only part of the file was understood
    limit: Limit | None = None  # set if the problem is no mistake in the file
    # Filled only on request, since only a review needs them. None: the signature is not certain.
    signatures: dict[str, list[Signature | None]] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    unsure: set[str] = field(default_factory=set)  # names that a macro or a base may also provide


def extend(reference: str, step: str) -> str:
    """One step further. What is unknown stays unknown."""
    return f"{reference}|{step}" if 0 < len(reference) < MAX_REFERENCE_LENGTH else ""


def reference_to(qualified_name: str) -> str:
    return qualified_name.replace(".", STEP)


def digest(data: bytes) -> str:
    return digests.digest(data, 16)
