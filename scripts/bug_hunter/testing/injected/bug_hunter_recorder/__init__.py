"""The part of bug-hunter that runs inside a project's pytest, on Python 3.8 or later.

The project's environment need not have bug-hunter, and may shadow any library. So this package
imports only the standard library and the pytest that loaded it, and itself by relative imports.
"""
