"""What a request to Anthropic costs, whether made by us or by Claude Code."""

from collections.abc import Mapping
from typing import Any

from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import Usage

# Each kind of input token, and its share of the input price.
_INPUTS = {"input_tokens": 1.0, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}


def anthropic_usage(reported: Mapping[str, Any], options: Options) -> Usage:
    counts = {kind: reported.get(kind) or 0 for kind in _INPUTS}
    billed = round(sum(counts[kind] * share for kind, share in _INPUTS.items()))
    output = reported.get("output_tokens") or 0
    return Usage(sum(counts.values()), output, options.cost(billed, output))
