"""Hooks that tell Claude Code, Codex and Cursor where to look. references/AGENTS.md is the manual.

They run around every tool call, and before a plugin has an environment. So they use only the
standard library of Python 3.9, start no process, and read the briefing file instead of the store.
"""
