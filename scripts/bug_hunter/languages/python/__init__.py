"""Python, through its own AST."""
