"""Finding the JSON in a reply that may wrap it in prose or Markdown fences."""

import json
import re
from typing import Any

import orjson

# An object with a key, or a list of objects, or an empty list that is not part of a sentence.
_JSON_START = re.compile(
    r'\{\s*"|\[\s*\{|(?:^|(?<=```json))[ \t]*\[\s*\](?=[ \t\r`]*$)', re.MULTILINE
)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[ \t]*([\w+#-]*)", re.MULTILINE)


def json_documents(text: str) -> tuple[list[Any], list[str]]:
    """Every JSON value in the text, and what is wrong with those that do not parse."""
    try:
        return [orjson.loads(text)], []
    except orjson.JSONDecodeError:
        if not text.strip():
            return [], ["the file is empty"]
    documents, problems = _scan(_without_code_samples(text))
    return documents, problems or ([] if documents else ["there is no JSON in it"])


def _scan(text: str) -> tuple[list[Any], list[str]]:
    # This decoder takes NaN and raw line breaks in strings, so that each finding is judged alone.
    decoder, position = json.JSONDecoder(strict=False), 0
    documents: list[Any] = []
    while start := _JSON_START.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.end() - len(start[0].lstrip()))
        except json.JSONDecodeError as error:
            return documents, [f"line {error.lineno}, column {error.colno}: {error.msg}"]
        except (RecursionError, ValueError):
            return documents, ["it is nested too deeply, or holds a number that is too long"]
        documents.append(document)
    return documents, []


def _without_code_samples(text: str) -> str:
    """Where a fence says that it is JSON, braces elsewhere are prose. Line numbers are kept."""
    fences = list(_FENCE.finditer(text))
    openings = [i for i, fence in enumerate(fences) if fence[1].lower().startswith("json")]
    kept, position = [], 0
    for i in openings:
        start = fences[i].end()
        end = fences[i + 1].start() if i + 1 < len(fences) else len(text)
        kept += ["\n" * text.count("\n", position, start), text[start:end]]
        position = end
    return "".join(kept) or text
