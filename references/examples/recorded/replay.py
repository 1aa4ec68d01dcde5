"""A `command:` back end that calls no model: it plays back the replies in replies.toml."""

import json
import os
import sys
import tomllib
from pathlib import Path

task, prompt = os.environ["BUG_HUNTER_TASK"], sys.stdin.read()
replies = tomllib.loads(Path(__file__).with_name("replies.toml").read_text("utf-8"))["replies"]
fitting = (each for each in replies if each["task"] == task and each.get("when", "") in prompt)
reply = next(fitting, None) or sys.exit(f"no reply to this {task} task was recorded")
for edit in reply.get("edits", []):
    file = Path(edit["file"])  # in the scratch copy that a back end is started in
    text = file.read_text().replace(edit["old"], edit["new"]) if "old" in edit else edit["new"]
    file.write_text(text)
print(json.dumps(reply["answer"]))
