import sys

from bug_hunter.cli.main import main

sys.exit(main())
