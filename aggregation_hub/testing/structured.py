"""Simulated crowds for the kinds other than choice."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from aggregation_hub.kinds import Box, Span
from aggregation_hub.registry import kind_named
from aggregation_hub.testing.crowds import Crowd, assign_workers, simulate_choices


def simulate(
    kind: str,
    *,
    items: int = 200,
    workers: int = 10,
    answers_per_item: int = 5,
    accuracy: tuple[float, float] = (0.5, 0.95),
    seed: int = 0,
) -> Crowd:
    """Independent workers who answer a question of any kind, from `w0`, the least accurate, up.

    A worker's accuracy is their chance of getting each part of an answer right: a class, a span, a
    word. For numbers and the edges of boxes, it sets the size of their errors.

    >>> simulate("spans", items=3, answers_per_item=2).answers.shape
    (6, 3)
    """
    values_type = kind_named(kind)
    if kind == "choice":
        return simulate_choices(
            items=items,
            workers=workers,
            answers_per_item=answers_per_item,
            accuracy=accuracy,
            seed=seed,
        )
    random = np.random.default_rng(seed)
    members = _pairs(items, random) if values_type.on_pairs else None
    plant, answer = _KINDS[kind]
    truth = [plant(random if members is None else members[item]) for item in range(items)]
    item, worker = assign_workers(items, workers, answers_per_item, random)
    skill = np.linspace(*accuracy, workers)[worker].tolist()
    labels = [answer(truth[index], own, random) for index, own in zip(item, skill, strict=True)]
    item_ids = "i" + pd.RangeIndex(items).astype("str")
    answers = pd.DataFrame(
        {
            "item": item_ids[item],
            "worker": [f"w{index}" for index in worker],
            "label": list(map(values_type.to_text, labels)),
        }
    )
    if members is not None:
        left, right = ([f"m{member}" for member in side] for side in members[item].T)
        answers = answers.assign(left=left, right=right)
    return Crowd(answers, pd.Series(map(values_type.to_text, truth), index=item_ids), kind)


class _Kind(NamedTuple):
    plant: Callable[[Any], Any]
    """Makes a true label, from the generator or, for a pair, from its two members."""
    answer: Callable[[Any, float, Generator], Any]
    """Makes an answer from the true label and the worker's accuracy."""


_CLASSES = tuple("abcdefgh")
_WORDS = [first + second for first in ("ka", "lo", "mi", "nu", "pe", "ra") for second in _CLASSES]


def _pick(options: Any, random: Generator) -> Any:
    return options[random.integers(len(options))]


def _slip(right: Any, options: Any, accuracy: float, random: Generator) -> Any:
    """The right one of the options or, by mistake, any other."""
    if random.random() < accuracy:
        return right
    return _pick([option for option in options if option != right], random)


def _pairs(count: int, random: Generator) -> Any:
    """About a third of the pairs among some members. The higher a member's number, the better."""
    every = np.transpose(np.triu_indices(int(np.sqrt(6 * count)) + 1, 1))
    return random.permuted(random.permutation(every)[:count], axis=1)


def _classes(truth: tuple[str, ...], accuracy: float, random: Generator) -> tuple[str, ...]:
    chances = [accuracy if name in truth else (1 - accuracy) / 4 for name in _CLASSES]
    return tuple(np.array(_CLASSES)[random.random(len(_CLASSES)) < chances].tolist())


def _path(truth: Any, accuracy: float, random: Generator) -> Any:
    path: list[str] = []
    for name in truth[0]:
        on_course = tuple(path) == truth[0][: len(path)]
        path.append(_slip(name, "abc", accuracy**0.5 if on_course else 1 / 3, random))
    return (tuple(path),)


def _plant_spans(random: Generator) -> tuple[Span, ...]:
    starts = 20 * np.flatnonzero(random.random(6) < 0.35) + 5
    return tuple(Span(start, start + 8, _pick("abc", random)) for start in starts.tolist())


def _spans(truth: tuple[Span, ...], accuracy: float, random: Generator) -> tuple[Span, ...]:
    care = (1 + accuracy) / 2
    spans = [
        Span(start, end + _slip(0, (-3, 4), care, random), _slip(label, "abc", care, random))
        for start, end, label, _ in truth
        if random.random() < accuracy
    ]
    if random.random() > care:
        start = int(random.integers(120))
        spans.append(Span(start, start + 4, _pick("abc", random)))
    return tuple(sorted(spans))


def _any_box(random: Generator) -> Box:
    x, y, width, height = random.uniform([0, 0, 30, 30], [600, 400, 120, 120]).round(1).tolist()
    return Box(x, y, width, height, _pick("abc", random))


def _boxes(truth: tuple[Box, ...], accuracy: float, random: Generator) -> tuple[Box, ...]:
    care = (1 + accuracy) / 2
    boxes = [_any_box(random)] if random.random() > care else []
    for box in truth:
        if random.random() < accuracy:
            errors = random.normal(0, 0.3 * (1 - accuracy), 4) * (box[2:4] * 2)
            x, y, width, height = np.abs(errors + box[:4]).round(1).tolist()
            boxes.append(Box(x, y, width, height, _slip(box.label, "abc", care, random)))
    return tuple(sorted(boxes))


def _text(truth: str, accuracy: float, random: Generator) -> str:
    words = []
    for word in truth.split():
        mistakes = [[], [_pick(_WORDS, random)], [word, _pick(_WORDS, random)]]
        words += _slip([word], mistakes, accuracy, random)
    return " ".join(words) or truth


_KINDS = {
    "multilabel": _Kind(
        lambda random: tuple(name for name in _CLASSES if random.random() < 0.3), _classes
    ),
    "taxonomy": _Kind(lambda random: (tuple(_pick("abc", random) for _ in range(3)),), _path),
    "rating": _Kind(
        lambda random: int(random.integers(1, 6)),
        lambda truth, accuracy, random: round(
            min(5, max(1, random.normal(truth, 3 * (1 - accuracy))))
        ),
    ),
    "number": _Kind(
        lambda random: round(random.uniform(0, 100), 2),
        lambda truth, accuracy, random: round(random.normal(truth, 40 * (1 - accuracy)), 2),
    ),
    "spans": _Kind(_plant_spans, _spans),
    "boxes": _Kind(
        lambda random: tuple(sorted(_any_box(random) for _ in range(random.integers(5)))), _boxes
    ),
    "text": _Kind(lambda random: " ".join(random.choice(_WORDS, random.integers(4, 12))), _text),
    "similarity": _Kind(
        lambda pair: "same" if pair[0] % 4 == pair[1] % 4 else "different",
        lambda truth, accuracy, random: _slip(truth, ("same", "different"), accuracy, random),
    ),
    "preference": _Kind(
        lambda pair: "left" if pair[0] > pair[1] else "right",
        lambda truth, accuracy, random: _slip(truth, ("left", "right"), accuracy, random),
    ),
}
