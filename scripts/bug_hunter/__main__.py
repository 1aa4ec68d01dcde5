import sys

if not sys.flags.safe_path:  # the current folder is the code under review, and could shadow ours
    del sys.path[0]

from bug_hunter.cli.main import main

sys.exit(main())
