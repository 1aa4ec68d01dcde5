"""Run a dev server for as long as standard input stays open: keeper.py COMMAND

A server that outlived a `kill -9` of bug-hunter would hold its port against the resumed run.
"""

import os
import signal
import subprocess
import sys
import threading


def _stop_when_orphaned(server: int) -> None:
    os.read(0, 1)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(server)], check=False)
    else:
        os.killpg(os.getpid(), signal.SIGKILL)  # core.processes made this process a group's leader


if __name__ == "__main__":
    # Some servers take the end of their input for the signal to stop.
    process = subprocess.Popen(sys.argv[1], shell=True, stdin=subprocess.PIPE)
    threading.Thread(target=_stop_when_orphaned, args=(process.pid,), daemon=True).start()
    sys.exit(process.wait())
