import shlex

import pandas as pd
import pytest

from aggregation_hub import InputError


def table(*labels):
    return pd.DataFrame({"item": 1, "worker": range(len(labels)), "label": labels}).to_csv(
        index=False
    )


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (["2,5", "1,250", "1.000,5", "1 000"], {}, [2.5, 1.25, 1000.5, 1000]),
        (["2.5", "1,250"], {}, [2.5, 1250]),
        (["2,5", "2.5", "\u22121"], {}, [2.5, 2.5, -1]),
        (["1,250", "3"], {"decimal": "comma"}, [1.25, 3]),
        (["1,250", "3"], {"decimal": "point"}, [1250, 3]),
    ],
)
def test_a_decimal_mark_is_told_from_the_other_numbers(read, cells, options, numbers):
    assert list(read(table(*cells), kind="number", **options).questions[0].values) == numbers


def test_a_mark_that_could_be_either_is_refused(read):
    with pytest.raises(InputError, match=r'"1,250".*--decimal'):
        read(table("1,250", "3"), kind="number")


@pytest.mark.parametrize("cell", ['["b", "a"]', "['a', 'b']", "a|b", "b\r\na", "a; b", "a, b"])
def test_a_list_in_a_cell_is_read_however_it_is_typed(read, cell):
    values = read(table(cell, "a"), kind="multilabel").questions[0].values
    assert list(values) == [("a", "b"), ("a",)]


def test_a_comma_inside_a_class_does_not_split_it(read):
    values = read(table("Size, fit", "Price"), kind="multilabel").questions[0].values
    assert list(values) == [("Size, fit",), ("Price",)]


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ('["a"]', "multilabel"),
        ('[["a", "b"]]', "taxonomy"),
        ('[{"start": 0, "end": 1, "label": "a"}]', "spans"),
        ('[{"x": 0, "y": 0, "width": 1, "height": 1, "label": "a"}]', "boxes"),
    ],
)
def test_json_labels_show_their_kind_and_take_aliases(read, cell, kind):
    (annotations,) = read(table("[]", cell), alias={"a": "z"}).questions
    assert annotations.kind == kind
    assert '"z"' in annotations.to_frame()["label"].iloc[-1]


def test_the_aliases_in_the_warning_merge_the_labels(read, warnings):
    text = table("not sure", "not sure", "Not Sure", "notsure", "1", "1", "1.0", "-1")
    assert read(text).questions[0].values.labels == (
        "-1",
        "1",
        "1.0",
        "Not Sure",
        "not sure",
        "notsure",
    )
    flags = shlex.split(warnings[0].partition("add: ")[2])[1::2]
    merged = read(text, alias=dict(flag.split("=") for flag in flags))
    assert merged.questions[0].values.labels == ("-1", "1", "not sure")


def test_free_text_is_refused_unless_the_kind_is_named(read):
    text = table(*(f"The speaker says something about {n}." for n in range(10)))
    with pytest.raises(InputError, match=r"free text.*--kind text"):
        read(text)
    assert len(read(text, kind="choice").questions[0]) == 10


def test_many_classes_are_not_free_text(read):
    assert len(read(table(*(f"species {n % 200}" for n in range(300)))).questions[0]) == 300
