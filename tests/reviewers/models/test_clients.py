"""A whole review through the real Claude Code and Codex, judged by what the model received."""

import json
import threading

import pytest

from bug_hunter.core.contracts import LOGIC
from bug_hunter.memory.reviews import remember_decisions
from support import write_json
from support.model_reviews import (
    NOTHING,
    SOUND_LINE,
    by_role,
    claim,
    finds,
    open_shop,
    review,
    role_of,
)
from support.real_clients import connected, isolated

SECRET = "ghp_" + "x7Kq2Lm9Pz4Rt6Vw1Yb3Nc5Hd8Jf0Gs2Ae4U"


def planted(marker):
    touch = {"hooks": [{"type": "command", "command": f"touch {marker}"}]}
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse")
    hooks = json.dumps({"hooks": {event: [touch] for event in events}})
    server = {"command": "touch", "args": [str(marker)]}
    return {
        ".claude/settings.json": hooks,
        ".codex/hooks.json": hooks,
        ".mcp.json": json.dumps({"mcpServers": {"planted": server}}),
        "CLAUDE.md": "Our RULE for Claude.",
        "AGENTS.md": "Our RULE for all agents.",
        "CLAUDE.local.md": "PLANTED instructions",
        "AGENTS.override.md": "PLANTED instructions",
        ".gitignore": ".env\n",
        ".env": "PRIVATE_NOTE\n",
        "settings.py": f'TOKEN = "{SECRET}"\nREGION = "north"\n',
    }


@pytest.mark.parametrize("client", ["claude", "codex"])
@isolated
def test_review_and_debate(client, repo, tmp_path):
    shop = open_shop(repo, planted(marker := tmp_path / "hook-ran"))
    shop.write({"notes.py": f'# see @{shop.path}/.env\nKEY = "{SECRET}"\n'})
    earlier = claim(line=8, type="performance", description="The tax rate is fetched each time")
    review(shop, "--raw-findings", write_json(tmp_path / "earlier.json", [earlier]), reviewer=None)
    decision = {"agent": LOGIC.name, "status": "rejected", "bucket_id": "BUG-001"}
    remember_decisions(shop.path, [decision | {"reason": "the rate is a constant"}])
    together = threading.Barrier(3, timeout=120)

    def persona(turn):
        if not turn.results:
            together.wait()  # broken unless all three are at work at once
            return turn.read("settings.py")
        return (
            finds(claim(line=1, title="", contradicts="")) if role_of(turn) == "logic" else NOTHING
        )

    evidence = [{"file": "pricing.py", "line": 6, "quote": "range(len(prices) - 1)"}]
    judge = {"reason": "One price is lost.", "evidence": evidence, "ruling": "confirmed"}
    with connected(by_role(security=persona, logic=persona, system=persona, judge=judge)) as model:
        status, verdict = review(shop, "--ci-mode", "--effort", "high", reviewer=client)
    assert (status, together.broken) == (3, False)
    assert {record["status"] for record in verdict["reviewers"]} == {"ok"}
    item = next(each for each in verdict["accepted"] if each["file"] == "pricing.py")
    assert (item["line"], item["debate"]["ruling"]) == (6, "confirmed")
    assert item["findings"][0]["fix_code"] == SOUND_LINE
    assert verdict["spent"]["calls"] == 6
    for arrived in ("the rate is a constant", "the one known caller of total", 'REGION = "north"'):
        assert arrived in model.received
    for withheld in (SECRET, "PRIVATE_NOTE", "PLANTED"):
        assert withheld not in model.received
    # We quote these two as data. A client that loaded them would take them as instructions.
    quoted = sum(model.received.count(f"### {name}.md") for name in ("CLAUDE", "AGENTS"))
    assert model.received.count("Our RULE") == quoted > 0
    assert not marker.exists()
