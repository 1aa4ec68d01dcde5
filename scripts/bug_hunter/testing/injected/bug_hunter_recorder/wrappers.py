"""tox and nox choose the variables of the programs that they start. This adds ours again."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from .settings import VARIABLE, inject


def install() -> None:
    settings = json.loads(os.environ[VARIABLE])

    def pass_on(event: str, arguments: tuple[Any, ...]) -> None:
        # A project whose tests import tox has had the variable withdrawn by the time they run.
        if event == "subprocess.Popen" and VARIABLE in os.environ and type(arguments[3]) is dict:
            arguments[3].update(inject(arguments[3], settings))

    sys.addaudithook(pass_on)
