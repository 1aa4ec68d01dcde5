"""`bug-hunter begin`: setting a repository up for agents. references/AGENTS.md is the manual.

Every edit is an insertion, and its undoing cuts exactly that out of the file as it then stands.
"""
