"""Where the schemas and skills lie: inside a wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = _PACKAGE / "bundled"

BUNDLE = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent.parent
