"""What a call costs, in terms that do not depend on the machine or its load."""

import cProfile
import tracemalloc
from contextlib import contextmanager


@contextmanager
def at_most(calls, megabytes):
    """Runaway recursion shows in the function calls, and a vast integer in the peak of memory."""
    tracemalloc.start()
    try:
        with cProfile.Profile() as profile:
            yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(entry.callcount for entry in profile.getstats()) <= calls
    assert peak <= megabytes * 1e6
