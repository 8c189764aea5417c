"""The cost of a small run, as a multiple of the cost of importing pandas.

python -m benchmarks.start
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 7
ANSWERS = "item,worker,label\n1,a,cat\n1,b,cat\n1,c,dog\n2,a,dog\n2,b,dog\n2,c,dog\n"


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        (answers := Path(folder, "answers.csv")).write_text(ANSWERS, "utf-8")
        run = ("-m", "aggregation_hub", "aggregate", answers, "--out", Path(folder, "out"))
        rounds = [(cpu_seconds(*run), cpu_seconds("-c", "import pandas")) for _ in range(ROUNDS)]
    ours, pandas = map(min, zip(*rounds, strict=True))
    print(f"A small run takes {ours:.2f} s and pandas {pandas:.2f} s: {ours / pandas:.2f} times.")


if __name__ == "__main__":
    main()
