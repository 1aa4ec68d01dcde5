"""`command:CMD`: any program that reads a prompt on stdin and prints JSON."""

import os
import re
from pathlib import Path

from bug_hunter.agents import programs
from bug_hunter.agents.options import Options, identity
from bug_hunter.agents.protocol import AgentError, Rule, Task, estimate_tokens
from bug_hunter.agents.replies import schema_request
from bug_hunter.core.digests import digest
from bug_hunter.redaction import redact_text
from bug_hunter.redaction.environment import environment

# The program is the user's own, and needs the key of whichever model it calls.
_MODEL_KEYS = re.compile(
    r"(?:ANTHROPIC|CLAUDE|OPENAI|CODEX|AZURE_OPENAI|GEMINI|MISTRAL|GROQ|DEEPSEEK|OPENROUTER|XAI"
    r"|TOGETHER|FIREWORKS|COHERE|OLLAMA|LLM)_"
)

_LOGS = (".log", ".jsonl", ".ndjson", ".out")
_LARGEST_SCRIPT = 1 << 20


class Command:
    enforces: frozenset[Rule] = frozenset()

    def __init__(self, options: Options) -> None:
        self._options, self._words = options, options.words()
        self.name, self.cost = redact_text(options.name), options.cost
        self.identity = identity(
            "command", self._words, [_file_version(word) for word in self._words]
        )

    def answer(self, task: Task) -> str:
        programs.require(self._words[0], "Check its path, and that it is executable.")
        prompt = f"{task.system}\n\n{task.prompt}\n\n{schema_request(task)}\n"
        keep = [*filter(_MODEL_KEYS.match, os.environ), *self._options.pass_env]
        env = environment(keep) | {
            "BUG_HUNTER_TASK": task.label,
            "BUG_HUNTER_ACCESS": task.access,
            "BUG_HUNTER_IMAGES": os.pathsep.join(str(image.resolve()) for image in task.images),
        }
        task.meter.spent = self._options.usage(estimate_tokens(prompt), 0)
        output = programs.run(self.name, self._words, task, env=env, stdin=prompt.encode())
        task.meter.spent += self._options.usage(0, estimate_tokens(output.stdout))
        if output.status:
            raise AgentError("failed", f"{self.name} {programs.exit_message(output)}")
        return output.stdout.removeprefix("\ufeff")


def _file_version(word: str) -> str | int | None:
    """Changes when a script is edited, but not with a fresh checkout or a longer log."""
    if word.endswith(_LOGS) or not (os.path.isfile(word) and os.access(word, os.R_OK)):  # noqa: PTH113
        return None
    file = Path(word)
    if (status := file.stat()).st_size > _LARGEST_SCRIPT:  # a program, or a model's weights
        return status.st_mtime_ns
    return digest(file.read_bytes())
