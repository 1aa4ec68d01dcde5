"""Telling a remark on style from a bug."""

import re

from bug_hunter.core.contracts import Finding


def is_style_remark(finding: Finding) -> bool:
    return bool(re.match(r"(?i)nit(pick)?:", finding["description"]))
