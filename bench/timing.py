"""One way to time, for numkiln and its peers alike."""

import statistics
import time
from collections.abc import Callable, Sequence

Work = Callable[[], object]

SECONDS_OF_A_RUN = 0.004


def median_seconds(
    work: Work,
    *,
    runs: int,
    calls: int = 1,
    wait: Work = lambda: None,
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


def median_of_filled_runs(work: Work, wait: Work) -> float:
    """For work that is warm, and of any length: short calls are queued until they fill a run."""
    once = median_seconds(work, runs=1, wait=wait, warm_up=False)
    calls = max(int(SECONDS_OF_A_RUN / once), 1)
    return median_seconds(work, runs=5 if calls > 1 else 3, calls=calls, wait=wait, warm_up=False)


def medians_in_turn(
    works: Sequence[Work],
    *,
    runs: int,
    calls: int = 1,
    wait: Work = lambda: None,
) -> list[float]:
    """The medians of rivals that take turns, so that a machine's slow spells hit them alike."""
    for work in works:
        work()
    rounds = [
        [median_seconds(work, runs=1, calls=calls, wait=wait, warm_up=False) for work in works]
        for _ in range(runs)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
