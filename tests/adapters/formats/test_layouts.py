import json

import pandas as pd
import pytest

from aggregation_hub import InputError, Question, aggregate

MTURK = "HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds"


def test_each_label_column_is_a_question_with_its_own_gold(read):
    files = {"a.csv": "item,worker,hue,size\n1,a,red,S\n", "g.csv": "item,size,hue\n1,L,tan\n"}
    dataset = read(files, paths=["a.csv"], label=["hue", "size"], gold="g.csv")
    found = {q.question: (*q.values, *q.gold.values) for q in dataset.questions}
    assert found == {"hue": ("red", "tan"), "size": ("S", "L")}


def test_a_question_column_splits_the_answers_and_the_gold(read):
    gold = pd.DataFrame({"item": [1], "question": ["size"], "label": ["L"]})
    dataset = read("item,question,worker,label\n1,hue,a,red\n1,size,a,S\n", gold=gold)
    found = {q.question: (*q.values, *q.gold.values) for q in dataset.questions}
    assert found == {"hue": ("red",), "size": ("S", "L")}
    with pytest.raises(InputError, match='Add a column "question"'):
        read("item,question,worker,label\n1,hue,a,red\n1,size,a,S\n", gold=gold[["item", "label"]])


def test_gold_may_use_the_answers_own_key(read):
    gold = pd.DataFrame({"page": [1], "line": [2], "truth": ["y"]})
    (annotations,) = read(
        "page,line,worker,label\n1,2,a,x\n", item="page,line", gold=gold
    ).questions
    assert list(annotations.gold.values) == ["y"]


def test_only_what_all_of_an_items_rows_share_is_its_data(read):
    dataset = read("id,tweet_id,text,user,mood\n1,t,Hi,a,glad\n2,t,,b,sad\n", label="mood")
    assert dataset.items.to_dict("index") == {"t": {"text": "Hi"}}


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("2024-03-05T09:00:00-05:00", "2024-03-05 10:00:00Z"),
        ("1709629200000", "999999999000"),
        ("13/01/2024 09:00", "02/01/2024 09:00"),
    ],
)
def test_the_latest_of_a_repeat_counts_wherever_its_row_is(answers, late, early):
    text = f"item,worker,label,timestamp\n1,a,new,{late}\n1,a,old,{early}\n"
    assert answers(text) == [("1", "a", "new")]


def test_dates_that_could_be_in_either_order_settle_nothing_silently(answers, warnings):
    answers("item,worker,label,date\n1,a,x,01/02/2024\n1,a,y,02/01/2024\n")
    assert "no timestamp tells" in warnings[0]


def test_a_dataframe_is_read_with_its_types_and_left_as_it_was():
    frame = pd.DataFrame({"task": [7, 7, 7], "worker": [1, 2, 3], "label": [0.5, 2.0, None]})
    frame = frame.set_index("task")
    before = frame.copy()
    result = aggregate(frame, method="majority", kind="number")
    assert result.consensus[["item", "label"]].to_numpy().tolist() == [["7", 1.25]]
    pd.testing.assert_frame_equal(frame, before)


def test_two_columns_are_a_pair_in_either_order_for_a_kind_on_pairs(read):
    text = "a,b,worker,label\nx,y,1,left\ny,x,2,right\nx,y,3,y\n"
    for dataset in (
        read(text, kind="preference", item="a,b"),
        read(text, {"label": Question("preference", ("a", "b"))}),
    ):
        assert list(dataset.questions[0].values) == ["left", "left", "right"]
        assert list(dataset.questions[0].item_ids) == ["x|y"]


def test_files_with_one_name_in_several_folders_are_several_workers(answers):
    files = {"ana/a.csv": "image,label\n/data/upload/1/0a1b2c3d-p.jpg,x\n"}
    files["ben/a.csv"] = "Image,Answer\np.jpg,y\n"
    found = answers(files, worker_from_file=True, join_on="image")
    assert found == [("p.jpg", "ana/a.csv", "x"), ("p.jpg", "ben/a.csv", "y")]


def test_a_wide_table_keeps_texts_and_verdicts_out_of_the_vote(read):
    dataset = read("n,text,Ana,Ben,final\n1,Hi,x,x,x\n2,Bye,y,x,y\n3,Oh,y,y,y\n", wide=True)
    assert list(dataset.questions[0].worker_ids) == ["Ana", "Ben"]
    assert list(dataset.items) == ["text", "final"]


def test_a_numbered_family_is_several_items_of_one_question(read):
    text = f"{MTURK},Input.w_1,Input.w_2,Answer.adj_2,Answer.adj_1,Answer.note\n"
    text += "h,a,Approved,10,big,run,no,yes,fun\n"
    for dataset in (read(text), read(text, label="Answer.adj")):
        frame = dataset.questions[0].to_frame()
        assert frame.to_numpy().tolist() == [["h|1", "a", "yes", 5], ["h|2", "a", "no", 5]]
        assert dataset.items["Input.w"].tolist() == ["big", "run"]


def test_numbered_answers_about_one_input_are_several_questions(read):
    dataset = read(f"{MTURK},Input.w,Answer.q1,Answer.q2\nh,a,Approved,9,big,x,y\n")
    assert [each.question for each in dataset.questions] == ["Answer.q1", "Answer.q2"]


def test_a_crowd_forms_buttons_are_one_question(answers):
    buttons = f"{MTURK},Answer.pet.cat,Answer.pet.dog\nh,a,Approved,9,false,true\n"
    form = json.dumps([{"pet": {"cat": False, "dog": True}}]).replace('"', '""')
    packed = f'{MTURK},Answer.taskAnswers\nh,a,Approved,9,"{form}"\n'
    assert answers(buttons) == answers(packed) == [("h", "a", "dog")]


def test_a_column_of_comments_is_skipped_with_a_warning(read, warnings):
    rows = (f"h,w{n},Approved,9,yes,I liked this task very much {n}\n" for n in range(9))
    dataset = read(f"{MTURK},Answer.ok,Answer.why\n{''.join(rows)}")
    assert [each.question for each in dataset.questions] == ["Answer.ok"]
    assert '"Answer.why" looks like free text' in warnings[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "INPUT:t,OUTPUT:q,GOLDEN:q,ASSIGNMENT:worker_id,ASSIGNMENT:status\n"
            "1,x,y,a,APPROVED\n1,y,y,b,EXPIRED\n2,x,,a,SUBMITTED\n",
            "expired",
        ),
        (
            "_unit_id,_worker_id,_tainted,q,q_gold\n1,a,FALSE,x,y\n1,b,TRUE,y,y\n2,a,,x,\n",
            "tainted",
        ),
    ],
)
def test_a_platforms_test_questions_are_gold_only_on_request(read, text, reason):
    assert len(read(text).questions[0].gold) == 0
    dataset = read(text, ground_truth=True)
    assert list(dataset.questions[0].gold.values) == ["y"]
    assert dataset.dropped == {reason: 1}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,ana,ben\n1,x,y\n", {}, "holds the worker.*--wide"),
        ("item,task,worker,label\n1,2,a,x\n", {}, '"item" and "task".*--item'),
        ("item,worker,hue,size\n1,a,x,y\n", {}, '"hue" or "size".*--label'),
        ("item,worker,label,label\n1,a,x,y\n", {}, "two columns could hold the label"),
        ("item,worker,label\n1,a,x\n", {"label": "lable"}, 'Did you mean "label"'),
        ("left,right,worker,label\n1,2,a,yes\n", {}, "--kind similarity"),
        ("item,worker,label\n1,a,left\n", {"kind": "preference"}, "--item LEFT,RIGHT"),
        ("id,batch,rater1,rater2\na,1,1,2\nb,2,2,2\n", {"wide": True}, "--worker A,B,C"),
        ("_unit_id,_trusted_judgments,q\n1,3,x\n", {}, "full report"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_flag_that_settles_it(read, text, options, message):
    with pytest.raises(InputError, match=f"^a.csv: .*{message}"):
        read(text, **options)


def test_the_spec_that_init_writes_runs_as_it_is(hub, tmp_path):
    (tmp_path / "my: #1.csv").write_text("item,worker,label\n1,a,x\n1,b,x\n")
    hub("init", "my: #1.csv", "--out", "specs/hub.yaml")
    hub("run", "specs/hub.yaml")
    assert pd.read_csv("specs/out/consensus.csv")["label"].tolist() == ["x"]
