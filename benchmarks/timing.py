"""Times a call in this process. It imports nothing of the hub's, so a peer can use it too."""

import time

WARM_UP_ROWS = 10
MOST_RUNS = 7
ENOUGH_SECONDS = 3


def least_cpu_seconds(work, table):
    """The least time of some calls of `work(table)`, and its result.

    A first call on a few rows does any imports. Long calls are not repeated.
    """
    work(table[:WARM_UP_ROWS])
    times = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        result = work(table)
        times.append(time.process_time() - start)
    return min(times), result
