"""The forms in which research data sets are published, and those that only look like them."""

import json

import pytest

from aggregation_hub import InputError

ANSWERS = [
    (str(item), worker, label)
    for item, labels in enumerate(["xxy", "yxx", "yyy", "xyx"])
    for worker, label in zip("abc", labels, strict=True)
]
BY_ITEM = {item: {w: label for i, w, label in ANSWERS if i == item} for item in "0123"}


def as_lines(records):
    return {"a.jsonl": "\n".join(map(json.dumps, records))}


def long_table(header, row):
    return "\n".join([f"{header},worker,label", *(f"{row(int(i))},{w},{x}" for i, w, x in ANSWERS)])


def told(warnings, words):
    return any(words in warning for warning in warnings)


@pytest.mark.parametrize(
    "packed",
    [
        lambda own: {"label_distribution": {x: [w for w in own if own[w] == x] for x in "xy"}},
        lambda own: {"annotations": ";".join(f"{w}:{x}" for w, x in own.items())},
        lambda own: {"annotators": " ".join(own), "labels": " ".join(own.values())},
    ],
    ids=["workers by label", "colons", "spaces"],
)
def test_workers_are_told_from_their_labels(answers, packed):
    assert sorted(answers(as_lines({"id": i} | packed(BY_ITEM[i]) for i in BY_ITEM))) == ANSWERS


def test_lists_by_worker_stay_multilabel_answers(answers):
    records = ({"id": i, "labels": {w: [x] for w, x in BY_ITEM[i].items()}} for i in BY_ITEM)
    assert answers(as_lines(records)) == [(i, w, f'["{x}"]') for i, w, x in ANSWERS]


def test_a_comma_in_a_label_is_not_taken_for_the_joiner(answers):
    spelt = {"x": "Yes, often", "y": "No"}
    records = (
        {"id": i, "judgements": "#".join(map(spelt.get, BY_ITEM[i].values()))} for i in "0123"
    )
    assert [label for *_, label in answers(as_lines(records))] == [spelt[x] for *_, x in ANSWERS]


def test_items_may_lie_three_lists_deep(answers):
    items = [
        {"id": i, "answers": [{"worker": w, "label": x} for w, x in BY_ITEM[i].items()]}
        for i in BY_ITEM
    ]
    articles = [{"title": t, "paragraphs": [{"context": "Hi", "qas": items[t::2]}]} for t in (0, 1)]
    assert sorted(answers(as_lines(articles))) == ANSWERS


def test_counts_by_class_are_not_read_as_answers(read):
    counts = [[3, 0, 0], [1, 1, 1], [0, 3, 0], [2, 1, 0], [0, 0, 3]]
    with pytest.raises(InputError, match="counts by class"):
        read(as_lines({"id": n, "votes": each} for n, each in enumerate(counts)))
    rows = "".join(f"t{n},{a},{b},{c}\n" for n, (a, b, c) in enumerate(counts))
    with pytest.raises(InputError, match="counts by class"):
        read(f"id,hate,rude,neither\n{rows}", wide=True)


def test_a_label_for_each_token_is_not_one_for_each_worker(read):
    with pytest.raises(InputError, match='each of the "tokens"'):
        read(as_lines({"id": n, "tokens": ["Hi"] * n, "labels": ["O"] * n} for n in (2, 3)))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,topic_id", lambda item: f"{item},{item // 2}"),
        ("task,sentence_id", lambda item: f"mood,{item}"),
        ("comment_id,platform", lambda item: f"{item},{item % 2}"),
    ],
)
def test_a_group_of_items_is_not_taken_for_one(answers, header, row):
    assert answers(long_table(header, row)) == ANSWERS


def test_a_key_of_two_columns_is_asked_for(answers):
    text = long_table("doc_id,sent_no", lambda item: f"{item // 2},{item % 2}")
    with pytest.raises(InputError, match="--item doc_id,sent_no"):
        answers(text)
    assert len(answers(text, item="doc_id,sent_no")) == len(ANSWERS)


def test_a_second_round_is_no_new_item(answers):
    text = long_table("doc_id,round_no", lambda item: f"{item // 2},{item % 2}")
    assert {item for item, *_ in answers(text)} == {"0", "1"}


def test_a_wide_table_may_have_a_key_of_two_columns(answers):
    found = answers("doc_id,sent_id,a,b\n1,0,0,1\n1,1,1,1\n2,0,0,0\n", wide=True)
    assert sorted(found)[:3] == [("1|0", "a", "0"), ("1|0", "b", "1"), ("1|1", "a", "1")]


@pytest.mark.parametrize(
    "text", ["who,item1,item2\na,x,y\nb,x,y", "who,p,q\nrater1,x,y\nrater2,x,y"]
)
def test_a_wide_table_with_a_row_for_each_worker_is_not_read_sideways(answers, text):
    with pytest.raises(InputError, match='--worker "who"'):
        answers(text, wide=True)
    assert [label for *_, label in answers(text, wide=True, worker="who")] == list("xxyy")


def test_a_column_beside_numbered_workers_is_named(read, warnings):
    read("id,A1,A2,pred\n1,x,y,x\n2,y,x,y\n", wide=True)
    assert told(warnings, '"pred" count as answers')


@pytest.mark.parametrize(("labels", "is_told"), [("-,a", 1), ("-,+", 0), ("-1,2", 1), ("-1,1", 0)])
def test_a_sign_for_no_answer_is_told_from_the_end_of_a_scale(read, warnings, labels, is_told):
    read(f"id,a,b\n1,{labels}\n2,{labels}\n", wide=True, worker="a,b")
    assert told(warnings, "If it means no answer") == is_told


def test_a_stray_rating_is_told_of_among_numbers_too(read, warnings):
    rows = "".join(f"{n // 2},w{n % 2},{n % 3 + 1 if n else 55}\n" for n in range(20))
    read(f"item,worker,label\n{rows}", kind="number")
    assert told(warnings, "such as 55")
