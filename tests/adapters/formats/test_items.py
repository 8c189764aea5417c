import pandas as pd
import pytest

from aggregation_hub import InputError, aggregate

ANSWERS = "item,worker,label\n1,ann,cat\n1,bob,cat\n2,ann,dog\n2,bob,dog\n"


def read_with(read, items, answers=ANSWERS, **options):
    files = {"a.csv": answers, "items.csv": items}
    return read(files, paths=["."], items="items.csv", **options)


def test_the_items_table_is_joined_by_id_and_is_no_file_of_answers(read, warnings):
    dataset = read_with(read, "Item ,text\n 2,woof\n1,meow\n1,meow\n")
    assert dataset.items["text"].to_dict() == {"1": "meow", "2": "woof"}
    assert len(dataset.questions[0]) == 4
    assert not warnings


def test_a_dataframe_of_items_reaches_the_consensus():
    answers = pd.DataFrame({"item": [1, 2], "worker": "ann", "label": ["cat", "dog"]})
    items = pd.DataFrame({"item": [2.0, 1.0], "text": ["woof", "meow"]})
    consensus = aggregate(answers, items=items, method="majority").consensus
    assert consensus.set_index("label")["text"].to_dict() == {"cat": "meow", "dog": "woof"}


def test_the_tables_columns_join_those_beside_the_answers(read):
    answers = "item,worker,label,url\n1,a,cat,u1\n1,b,cat,u1\n2,a,dog,u2\n2,b,dog,u2\n"
    items = read_with(read, "item,text\n1,meow\n2,woof\n", answers).items
    assert items.loc["2"].to_dict() == {"url": "u2", "text": "woof"}


def test_the_table_may_name_items_by_the_answers_own_key(read):
    answers = "doc,line,worker,label\nd,1,a,cat\nd,1,b,cat\nd,2,a,dog\n"
    dataset = read_with(read, "doc,line,text\nd,1,meow\nd,2,woof\n", answers, item="doc,line")
    assert dataset.items["text"].to_dict() == {"d|1": "meow", "d|2": "woof"}


def test_answered_items_without_a_row_are_counted(read, warnings):
    read_with(read, "item,text\n1,meow\n")
    assert warnings == ['items.csv has no row for 1 item with answers, such as "2".']


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ("item,text\n1,meow\n1,purr\n", 'the item "1" has rows that differ in "text"'),
        ("item,text\nx,meow\n", "none of its items has an answer"),
        ("width,height\n3,4\n", 'needs a column "item"'),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(read, items, cause):
    with pytest.raises(InputError, match=cause):
        read_with(read, items)
