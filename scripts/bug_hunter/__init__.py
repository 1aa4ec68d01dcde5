"""Review a change with several reviewers, and remember failures on a graph of the code."""

__version__ = "0.2.0"
