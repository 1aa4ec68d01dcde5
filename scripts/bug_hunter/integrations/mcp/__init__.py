"""`bug-hunter mcp`: the tools that an agent can call. references/AGENTS.md is the manual."""
