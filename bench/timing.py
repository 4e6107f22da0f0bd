"""One way to time, for numkiln and its peers alike."""

import statistics
import time
from collections.abc import Callable


def median_seconds(
    work: Callable[[], object],
    *,
    runs: int,
    calls: int = 1,
    wait: Callable[[], object] = lambda: None,
    warm_up: bool = True,
) -> float:
    """The time of one call: the median of `runs`, each of `calls` queued back to back."""
    if warm_up:
        work()
    times = []
    for _ in range(runs):
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times)
