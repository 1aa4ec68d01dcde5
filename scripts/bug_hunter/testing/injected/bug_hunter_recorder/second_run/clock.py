"""The second run's clock."""

import time
from functools import partial

# Wrapped, because freezegun replaces `perf_counter` in every module that holds it.
clock = partial(time.perf_counter)
