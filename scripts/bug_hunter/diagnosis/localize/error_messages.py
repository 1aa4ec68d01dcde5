"""Reading the error messages of interpreters and test runners."""

import re

_TYPE_NAME = re.compile(r"(?:(?<=')|(?<=not ))\w+|\bNoneType\b")
_VALUES_BY_ERROR = {
    "ZeroDivisionError": {"zero int", "zero float", "empty list"},
    "KeyError": {"dict", "empty dict"},
    "IndexError": {"list", "tuple", "empty list", "empty tuple", "empty str"},
}
_FAILED_IMPORT = re.compile(
    r"^(?:E +)?(?:ModuleNotFound|Import)Error|Cannot find (?:module|package)"
    r"|Failed to (?:resolve import|load url)|no required module provides"
    r"|NoClassDefFoundError|ClassNotFoundException",
    re.MULTILINE,
)
_NO_NAME = re.compile(
    r"^(?:E +)?ImportError: cannot import name '\w+' from '([\w.]+)'", re.MULTILINE
)


def values_that_cause(message: str) -> set[str]:
    """The kinds of value, as the tracer names them, that could have led to this error."""
    kind, _, detail = message.partition("\n")[0].partition(":")
    if kind in ("TypeError", "AttributeError"):
        return {name.replace("NoneType", "None") for name in _TYPE_NAME.findall(detail)}
    return _VALUES_BY_ERROR.get(kind, set())


def is_unknown_name(message: str) -> bool:
    return message.startswith(("NameError", "UnboundLocalError"))


def is_failed_import(message: str) -> bool:
    return bool(_FAILED_IMPORT.search(message))


def module_without_name(message: str) -> str:
    """The module of a `from module import name` that failed."""
    match = _NO_NAME.search(message)
    return match[1] if match else ""
