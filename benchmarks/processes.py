"""Runs a command, and measures it from outside."""

import json
import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak of resident memory."""
    output: str
    cpu_seconds: float


def measure(command):
    # A process starts with its parent's peak memory as its own, so a small one stands between.
    words = [sys.executable, __file__, *map(str, command)]
    return Run(*json.loads(subprocess.check_output(words)))


def best_of_rounds(rounds):
    """Runs each round's commands in turn, and gives each command's quickest run by the clock."""
    runs = [[measure(command) for command in commands] for commands in rounds]
    return [min(own, key=lambda run: run.seconds) for own in zip(*runs, strict=True)]


if __name__ == "__main__":
    start = time.perf_counter()
    output = subprocess.check_output(sys.argv[1:], text=True)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    gigabytes = usage.ru_maxrss * 1024 / 1e9
    print(json.dumps(Run(seconds, gigabytes, output, usage.ru_utime + usage.ru_stime)))
