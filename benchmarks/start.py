"""The cost of a small run, as a multiple of the cost of importing pandas.

python -m benchmarks.start
"""

import sys
import tempfile
from pathlib import Path

from aggregation_hub.testing import simulate_choices
from benchmarks.processes import best_of_rounds

ROUNDS = 11
CROWDS = {
    "2 items, 3 workers": {"items": 2, "workers": 3, "answers_per_item": 3},
    "200 items, 10 workers": {"items": 200, "workers": 10, "answers_per_item": 5},
}


def main():
    print("| Job | Seconds | Times pandas | By CPU time |", "|---" * 4 + "|", sep="\n")
    for job, shape in CROWDS.items():
        with tempfile.TemporaryDirectory() as folder:
            answers = Path(folder, "answers.csv")
            simulate_choices(**shape).answers.to_csv(answers, index=False)
            run = [sys.executable, "-m", "aggregation_hub", "aggregate", answers, "--out"]
            ours, pandas = best_of_rounds(
                ([*run, Path(folder, str(number))], [sys.executable, "-c", "import pandas"])
                for number in range(ROUNDS)
            )
        ratios = (ours.seconds / pandas.seconds, ours.cpu_seconds / pandas.cpu_seconds)
        print(f"| {job} | {ours.seconds:.2f} | {ratios[0]:.2f} | {ratios[1]:.2f} |")


if __name__ == "__main__":
    main()
