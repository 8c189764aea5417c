"""What the statistics, the tables and the report cost, beside reading the answers and voting.

python -m benchmarks.quality_cost
"""

import time

import pandas as pd

from aggregation_hub import aggregate
from aggregation_hub.testing import simulate_choices
from aggregation_hub_adapters.report.page import render

SHAPES = {
    "2,000 workers": {"workers": 2000, "classes": 5},
    "20 workers": {"workers": 20, "classes": 5},
    "a million workers": {"workers": 1_000_000, "classes": 5},
    "1,000 classes": {"workers": 2000, "classes": 1000},
}
ITEMS = 400_000


def measure(answers):
    start = time.process_time()
    result = aggregate(answers, method="majority")
    voted = time.process_time()
    page = render(result)
    quality = time.process_time() - voted
    return {"CPU s": quality, "ratio": quality / (voted - start), "kB": len(page.encode()) / 1000}


def main():
    measure(simulate_choices().answers)  # Or the first shape would pay for every import.
    rows = {
        name: measure(simulate_choices(items=ITEMS, **shape).answers)
        for name, shape in SHAPES.items()
    }
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
