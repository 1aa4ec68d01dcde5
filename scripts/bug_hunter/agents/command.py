"""`command:CMD`: any program that reads a prompt on stdin and prints JSON."""

import os
import re
import shlex
from pathlib import Path

from bug_hunter.agents import programs
from bug_hunter.agents.options import Options, identity
from bug_hunter.agents.protocol import AgentError, Reply, Rule, Task, estimate_tokens
from bug_hunter.agents.replies import schema_request
from bug_hunter.core.errors import InputError
from bug_hunter.core.redaction import redact_text

# The program is the user's own, and needs the key of whichever model it calls.
_MODEL_KEYS = re.compile(
    r"(?!JIRA|ATLASSIAN|GOOGLE|GITHUB|GITLAB|BUG_HUNTER)\w+_API_KEY$|ANTHROPIC_|OPENAI_|CLAUDE_"
)


class Command:
    enforces: frozenset[Rule] = frozenset()

    def __init__(self, options: Options) -> None:
        self._options, self._words = options, _words(options.command)
        self.name, self.cost = redact_text(options.name), options.cost
        self.identity = identity("command", self._words, [_stamp(word) for word in self._words])

    def ask(self, task: Task) -> Reply:
        prompt = f"{task.system}\n\n{task.prompt}\n\n{schema_request(task)}\n"
        sent = self._options.usage(estimate_tokens(prompt), 0)
        keep = [*filter(_MODEL_KEYS.match, os.environ), *self._options.pass_env]
        env = programs.environment(keep) | {
            "BUG_HUNTER_TASK": task.label,
            "BUG_HUNTER_ACCESS": task.access,
            "BUG_HUNTER_IMAGES": os.pathsep.join(str(image.resolve()) for image in task.images),
        }
        done = programs.run(
            self.name, self._words, task, env=env, stdin=prompt.encode(), estimate=sent
        )
        usage = sent + self._options.usage(0, estimate_tokens(done.stdout))
        if done.status:
            said = done.stderr.strip() or done.stdout.strip() or "it printed nothing"
            raise AgentError("failed", f"{self.name} exited with {done.status}: {said}", usage)
        return Reply(done.stdout, usage)


def _words(command: str) -> list[str]:
    """It runs among untrusted files, so `./review.py` must mean the one where it was typed."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"cannot read the command of `command:`: {error}") from error
    if not words:
        raise InputError("`command:` names no program", remedy="Write `command:./my-model`.")
    return [
        str(Path(word).absolute())
        if os.path.isfile(word) and (position or os.path.dirname(word))  # noqa: PTH113, PTH120
        else word
        for position, word in enumerate(words)
    ]


def _stamp(word: str) -> bytes | int | None:
    """An edited script is another back end."""
    try:
        status = Path(word).stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns if Path(word).is_file() else None
