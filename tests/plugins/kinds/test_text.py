import numpy as np
import pytest

from tests.plugins.kinds.deciding import METHODS, decide, labels, planted, written


def test_the_majority_is_the_answer_closest_to_the_others():
    answers = ["a b c d x", "a b c d", "y b c d"]
    assert labels(written("text", answers), "majority") == ["a b c d"]


@pytest.mark.parametrize(
    ("answers", "spliced"),
    [
        (
            ["A cat sat on the mat.", "The cat on the mat.", "The cat sat on the big mat."],
            "The cat sat on the mat.",
        ),
        (
            ["今日は良い電気です。", "京日は良い天気です。", "今日は悪い天気です。"],
            "今日は良い天気です。",
        ),
        (["我用 Python 写代马", "你用 Python 写代码", "我用 Pylon 写代码"], "我用 Python 写代码"),
        (["ฉันกินขาว", "ฉนกินข้าว", "ฉันกนข้าว"], "ฉันกินข้าว"),
    ],
    ids=["English", "Japanese", "mixed", "Thai"],
)
def test_auto_splices_a_text_that_no_worker_got_right(answers, spliced):
    assert labels(written("text", answers)) == [spliced]


@pytest.mark.parametrize("method", METHODS)
def test_case_and_punctuation_do_not_split_the_vote(method):
    answers = ["Good day, Sir!", "good day sir", "Good day, Sir!", "Good way sir", "Good way sir"]
    assert labels(written("text", answers), method) == ["Good day, Sir!"]


def test_unrelated_answers_are_not_spliced():
    answers = ["red fox runs far", "blue bird sings", "red car stops here now", "one two three"]
    assert labels(written("text", answers))[0] in answers


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["?!", "😀", "line one\nline two", "3.5", "-7"])
def test_odd_texts_come_back_as_they_were_typed(method, text):
    assert labels(written("text", [text, text, "other"]), method) == [text]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("right", "wrong"), [("3.5", "35"), ("-7", "7"), ("1/2", "12")])
def test_punctuation_in_a_number_counts(method, right, wrong):
    answers = [f"It is {right}", f"it is {right}.", f"it is {right}", *[f"it is {wrong}"] * 2]
    assert right in labels(written("text", answers), method)[0]


def test_two_careful_workers_outvote_three_sloppy_ones_in_a_script_without_spaces():
    random = np.random.default_rng(0)
    letters = [chr(0x4E00 + code) for code in range(40)]
    truths = ["".join(random.choice(letters, 12)) for _ in range(60)]

    def answer(truth, worker):
        slips = random.random(12) < (0.03 if worker < 2 else 0.4)
        return "".join(np.where(slips, random.choice(letters, 12), list(truth)))

    consensus = decide(planted("text", truths, answer).annotations())
    assert np.mean(np.equal(list(consensus.values), truths)) > 0.85
    assert consensus.weights == pytest.approx([0.97, 0.97, 0.6, 0.6, 0.6], abs=0.08)
