import pandas as pd

from aggregation_hub import aggregate


def outvoted(kind, cases):
    """Two workers give each case's first label, and `odd` gives its second."""
    rows = [
        (item, worker, label)
        for item, (usual, odd) in enumerate(cases)
        for worker, label in (("a", usual), ("b", usual), ("odd", odd))
    ]
    answers = pd.DataFrame(rows, columns=["item", "worker", "label"])
    return aggregate(answers, kind=kind, method="majority")


def confusions(result):
    return result.tables["confusions"].drop(columns="question").to_numpy().tolist()


def test_confusions_count_what_was_said_for_what():
    result = outvoted(
        "choice", [("cat", "dog")] * 4 + [("dog", "fox")] * 3 + [("fox", "cat")] + [("dog", "dog")]
    )
    assert confusions(result) == [
        ["cat", "dog", 4, 1 / 3],
        ["dog", "fox", 3, 1 / 4],
        ["fox", "cat", 1, 1 / 3],
    ]
    assert result.workers["confuses"].tolist() == [
        "",
        "",
        'says "dog" for "cat" (4 times); says "fox" for "dog" (3 times)',
    ]


def test_sets_of_classes_are_swapped_missed_or_added():
    cases = [('["x", "y"]', "[]")] * 4 + [('["x", "y"]', '["x", "z"]')] * 2 + [("[]", '["z"]')]
    result = outvoted("multilabel", cases)
    assert [row[:3] for row in confusions(result)] == [
        ["x", "", 4],
        ["y", "", 4],
        ["y", "z", 2],
        ["", "z", 1],
    ]
    assert result.workers["confuses"].iloc[-1] == 'misses "x" (4 times); misses "y" (4 times)'
