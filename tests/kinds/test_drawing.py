from aggregation_hub import Choices, Texts
from aggregation_hub.provisional import Words


def test_a_text_marks_the_words_that_it_adds_and_lacks():
    assert Texts.draw("the black cat sat", "the cat sat down") == [
        Words("the"),
        Words("black", "added"),
        Words("cat sat"),
        Words("down", "missing"),
    ]


def test_a_kind_draws_nothing_by_default():
    assert not Choices.draw("a", "b")
