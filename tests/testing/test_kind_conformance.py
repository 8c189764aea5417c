import numpy as np
import pytest

from aggregation_hub import KINDS, Aggregator, Values
from aggregation_hub.testing import check_plugin


class Digits(Values[int]):
    kind = "digit"
    expects = "a digit"
    examples = ("1", "4", "9")

    @classmethod
    def parse(cls, text):
        return int(text)

    def compare(self, one, other):
        return 1 - abs(one - other) / 9


def parse_only_digits(cls, text):
    assert text.isdigit()
    return int(text)


@pytest.mark.parametrize("kind", KINDS)
def test_every_installed_kind_conforms(kind):
    check_plugin(KINDS[kind])


def test_a_kind_is_checked_without_being_installed():
    check_plugin(Digits)
    assert "digit" not in KINDS


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"to_json": classmethod(lambda cls, label: label + 1)}, "round_trip"),
        ({"compare": lambda self, one, other: float(one <= other)}, "changes with their order"),
        ({"compare": lambda self, one, other: 0.5}, "is not 1"),
        ({"compare": lambda self, one, other: 1 - abs(one - other)}, "is not from 0 to 1"),
        ({"similarity": lambda self, other: np.ones(len(self))}, "differs between"),
        ({"right_or_wrong": True}, "neither 0 nor 1"),
        ({"describe": classmethod(lambda cls, label, text=None: label)}, "wording"),
        ({"parse": classmethod(parse_only_digits)}, "bad_cells"),
        ({"examples": ()}, "two or more different `examples`"),
        (
            {
                "parse": classmethod(lambda cls, text: frozenset(text)),
                "to_json": classmethod(lambda cls, label: "".join(label)),
            },
            "have no order",
        ),
    ],
)
def test_a_faulty_kind_is_caught(fault, message):
    with pytest.raises(AssertionError, match=message):
        check_plugin(type("Faulty", (Digits,), fault))


def test_an_aggregator_for_a_kind_that_is_not_installed_is_really_checked():
    class Silent(Aggregator[Digits]):
        name = "silent"

        def aggregate(self, annotations, context):
            return None

    with pytest.raises(AssertionError, match="valid_output, on digit"):
        check_plugin(Silent())
