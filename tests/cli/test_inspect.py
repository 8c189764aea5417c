from pathlib import Path


def test_inspect_shows_the_columns_the_kind_and_some_answers_and_writes_nothing(hub):
    Path("a.csv").write_bytes(b"tweet_id,coder,mood,text\n7,ana,glad,Hi\n7,ben,sad,Hi\n7,cy,,Hi\n")
    output = hub("inspect", "a.csv").output
    for line in (
        'Item: "tweet_id".',
        'Worker: "coder".',
        'Label: "mood".',
        'Items\' data: "text".',
        'Question "mood" (choice): 2 answers by 2 workers on 1 item.',
        'Labels: "glad" (1), "sad" (1).',
        '"ben" on "7": sad',
        "Dropped 1: 1 no answer.",
    ):
        assert line in output
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_inspect_says_why_there_are_no_answers(hub):
    Path("a.csv").write_bytes(b"item,worker,label,status\n1,a,x,rejected\n")
    assert "1 rejected" in hub("inspect", "a.csv", status=2).output
