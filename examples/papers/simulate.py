"""Writes the simulated answers that the specs in this folder read."""

from pathlib import Path

from aggregation_hub.testing import simulate_exam, simulate_pairs

HERE = Path(__file__).parent


def tables():
    pairs = simulate_pairs(members=24, groups=4, false_positive=0.5, false_negative=0.5)
    exam = simulate_exam(items=30, workers=24, difficulty=-0.5)
    return {
        "pairs.csv": pairs.answers,
        "pairs_truth.csv": pairs.groups.rename_axis("item").reset_index(name="group"),
        "exam.csv": exam.answers,
        "exam_key.csv": exam.truth.rename_axis("item").reset_index(name="label"),
    }


if __name__ == "__main__":
    for name, table in tables().items():
        table.to_csv(HERE / name, index=False)
