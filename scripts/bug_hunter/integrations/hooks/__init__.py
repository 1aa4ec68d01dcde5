"""Hooks that tell Claude Code, Codex and Cursor where to look. references/AGENTS.md is the manual.

They start around tool calls, and before a plugin has an environment. So they use only the standard
library of any Python from 3.9, start no process, and read memory/briefing.py's file, not the store.
"""
