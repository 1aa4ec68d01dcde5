"""Forges, CI systems, agent hooks, the MCP server and the hub."""
