import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from aggregation_hub_plugins.text import voting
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


def translations(variety, items=40, workers=20, answers_per_item=10):
    """Each phrase has five right wordings. Returns the answers, and more right texts per item."""
    random = np.random.default_rng(1)
    vocabulary = ["".join(random.choice(list("etaoinshrdlu"), 5)) for _ in range(1500)]
    slip_rates = np.linspace(0, 0.3, workers)

    def translate(phrases, popularity, slip_rate):
        choices = (popularity < random.random((len(phrases), 1))).sum(axis=1)
        chosen = [wordings[choice] for wordings, choice in zip(phrases, choices, strict=True)]
        start = random.integers(len(chosen)) if random.random() < 0.4 else 0
        words = np.concatenate(chosen[start:] + chosen[:start])
        slips = random.random(len(words)) < slip_rate
        return [
            vocabulary[w] for w in np.where(slips, random.integers(1500, size=len(words)), words)
        ]

    answers, references = [], []
    for _ in range(items):
        phrases = [
            [random.integers(1500, size=random.integers(1, 4)) for _ in range(5)] for _ in range(6)
        ]
        popularity = random.dirichlet([variety] * 5, len(phrases)).cumsum(axis=1)
        takes_part = random.permutation(workers) < answers_per_item
        answers.append(
            [
                " ".join(translate(phrases, popularity, rate)) if takes else None
                for rate, takes in zip(slip_rates, takes_part, strict=True)
            ]
        )
        references.append([translate(phrases, popularity, 0) for _ in range(8)])
    return written("text", *answers), references


@pytest.mark.slow
@pytest.mark.parametrize("variety", [0.2, 0.6])
def test_auto_has_no_more_word_errors_than_the_majority_where_many_wordings_are_right(variety):
    annotations, references = translations(variety)

    def word_errors(method):
        texts = zip(labels(annotations, method), references, strict=True)
        return sum(
            Levenshtein.distance(text.split(), one) for text, right in texts for one in right
        )

    assert word_errors("auto") <= word_errors("majority")


def test_many_different_words_in_one_slot_are_counted_as_a_few_are(monkeypatch):
    misspelt = [f"the {start}{end}" for start in ("fox", "fix", "dog") for end in "abcde"]
    annotations = written("text", [*misspelt, "the", "the fox"])
    monkeypatch.setattr(voting, "_WORDS_AT_ONCE", 7)
    in_batches = decide(annotations)
    monkeypatch.setattr(voting, "_MANY_WORDS", 100)
    one_by_one = decide(annotations)
    assert list(in_batches.values) == list(one_by_one.values)
    assert in_batches.confidence == pytest.approx(one_by_one.confidence)
