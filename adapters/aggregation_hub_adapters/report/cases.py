"""An item with answers on it, as every page shows one."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from aggregation_hub import Annotations, QuestionResult, Values
from aggregation_hub.provisional import Feedback
from aggregation_hub_adapters.formats.subjects import Field, Subjects
from aggregation_hub_adapters.report.drawing import Drawing, Stage
from aggregation_hub_adapters.report.pictures import Gallery, Picture

MAX_ANSWERS = 9
"""The distinct answers that an item shows. Each has a digit on the review page."""
_LONGEST_CHIP = 40
_COLOURS = 8
"""As many as the style sheet has."""


class Answer(NamedTuple):
    """A distinct label, with the workers who gave it and their reliability, best first."""

    label: Any
    words: str
    workers: Sequence[tuple[str, float]]
    drawing: Drawing | None = None


class Case(NamedTuple):
    item: str
    fields: list[Field]
    """The texts and links to show above the answers."""
    pictures: list[tuple[Field, Picture | str]]
    """The pictures to show there too, or for each the reason why it cannot be shown."""
    answers: list[Answer]
    """The item's label comes first, whether or not anybody gave it."""
    stage: Stage | None = None
    """What the answers are drawn on, if their kind draws them."""
    other_answers: int = 0
    is_done: bool = False

    @property
    def layout(self) -> str:
        """The style of the list of answers: short ones and pictures stand side by side."""
        if self.stage and self.stage.has_canvas:
            return "canvases"
        if (drawing := self.answers[0].drawing) and drawing.entries:
            return "chips"
        is_long = any(len(answer.words) > _LONGEST_CHIP for answer in self.answers)
        return "rows" if self.stage or is_long else "chips"


@dataclass(frozen=True)
class Presenter:
    """Shows one question's items and labels as its workers saw them."""

    question: QuestionResult
    subjects: Subjects
    _colours: dict[str, int] = field(default_factory=dict)
    _answers: dict[int, list[tuple[int, Any]]] = field(default_factory=dict)
    _rendered: dict[object, str] = field(default_factory=dict)

    @property
    def annotations(self) -> Annotations[Any]:
        return self.question.annotations

    @property
    def values(self) -> Values[Any]:
        values: Values[Any] = self.annotations.values
        return values

    @cached_property
    def feedback(self) -> Feedback:
        return Feedback(self.question)

    def name(self, stored: str) -> str:
        """What workers read for a class that is stored under an alias."""
        return self._names.get(stored, stored)

    def with_names(self, sentence: str) -> str:
        """A sentence that quotes classes, with `name` in place of each."""
        return re.sub(r'"([^"]*)"', lambda quoted: f'"{self.name(quoted[1])}"', sentence)

    def colour(self, name: str) -> int:
        """A class keeps its colour on all of a run's pages."""
        return self._colours.setdefault(name, len(self._colours) % _COLOURS)

    def fetch(self, items: Sequence[str]) -> dict[str, int]:
        """Gets the answers on a few items ready for `disputed`, and gives the items' positions."""
        item_ids = self.annotations.item_ids
        codes = np.flatnonzero(item_ids.isin(items))
        self._answers.update(self.feedback.answers_on(codes))
        return dict(zip(item_ids[codes], codes.tolist(), strict=True))

    def disputed(self, item: int, gallery: Gallery, text_limit: int) -> Case:
        """The item with its distinct answers, the best-backed first, and who gave each."""
        annotations, reliability = self.annotations, self.question.reliability
        consensus = self.question.consensus.values[item]
        givers: dict[Any, list[tuple[str, float]]] = {consensus: []}
        best_first = sorted(self._answers[item], key=lambda each: -reliability[each[0]].round(9))
        for worker, label in best_first:
            giver = (annotations.worker_ids[worker], float(reliability[worker]))
            givers.setdefault(label, []).append(giver)
        labels = sorted(givers, key=lambda label: (label != consensus, -len(givers[label])))
        shown = {label: givers[label] for label in labels[:MAX_ANSWERS]}
        others = sum(len(givers[label]) for label in labels[MAX_ANSWERS:])
        return self._case(item, shown, gallery, text_limit)._replace(other_answers=others)

    def mistakes(
        self, worker: int, limit: int, gallery: Gallery, text_limit: int
    ) -> Iterator[Case]:
        """The worker's clearest mistakes. Each has the right label, theirs, and nobody's name."""
        for item, given in self.feedback.mistakes(worker, limit):
            labels = (self.question.consensus.values[item], given)
            case = self._case(item, dict.fromkeys(labels, ()), gallery, text_limit)
            yield case._replace(is_done=self.feedback.is_done(item))

    def reusing(self, macro: Callable[..., str], case: Case, *arguments: object) -> str:
        """What a macro makes of a case's answers. Thousands of mistakes are the same few words."""
        if case.stage:
            return macro(case, self, *arguments)
        key = (macro, case.is_done, tuple(answer.words for answer in case.answers), *arguments)
        if key not in self._rendered:
            self._rendered[key] = macro(case, self, *arguments)
        return self._rendered[key]

    def words(self, label: Any, item: int) -> str:
        """One label in words. The winner of a pair is named beside its side."""
        words = self.values.describe(self._as_seen(label)) or "(nothing)"
        member = self._members(item).get(label) if self.values.picks_a_side else None
        return f"{words}: {member}" if member else words

    def _case(
        self,
        item: int,
        givers: Mapping[Any, Sequence[tuple[str, float]]],
        gallery: Gallery,
        text_limit: int,
    ) -> Case:
        item_id = self._item_ids[item].as_py()
        fields = self._fields(item, item_id)
        pictures = [(each, gallery.get(each.content)) for each in fields if each.medium == "image"]
        fields = [each for each in fields if each.medium != "image"]
        seen = [self._as_seen(label) for label in givers]
        figures = [self.values.draw(label, seen[0]) for label in seen]
        answers = [Answer(label, self.words(label, item), givers[label]) for label in givers]
        if not any(figures):
            return Case(item_id, fields, pictures, answers)

        text = next((each for each in fields if each.medium == "text"), None)
        picture = pictures[0][1] if pictures and isinstance(pictures[0][1], Picture) else None
        stage = Stage(figures, text.content if text else "", picture, text_limit)
        drawn = [
            answer._replace(drawing=stage.drawing(own))
            for answer, own in zip(answers, figures, strict=True)
        ]
        # What every answer is drawn on is not shown once more above them.
        fields = [each for each in fields if not (stage.has_text and each is text)]
        pictures = pictures[1:] if stage.has_canvas and picture else pictures
        return Case(item_id, fields, pictures, drawn, stage)

    def _fields(self, item: int, item_id: str) -> list[Field]:
        fields = self.subjects.fields(item_id, self.question.name)
        return fields or [Field(side, name, "text") for side, name in self._members(item).items()]

    def _members(self, item: int) -> dict[str, str]:
        if (pairs := self.annotations.pairs) is None:
            return {}
        members = pairs.member_ids
        return {"left": members[pairs.left[item]], "right": members[pairs.right[item]]}

    @cached_property
    def _item_ids(self) -> Any:
        """In Arrow, which finds one several times as fast as pandas does."""
        return pa.array(self.annotations.item_ids)

    @cached_property
    def _names(self) -> Mapping[str, str]:
        display = self.subjects.dataset.displays.get(self.question.name)
        return display.names if display else {}

    def _as_seen(self, label: Any) -> Any:
        """The label with each alias replaced, which its JSON form allows for any kind."""
        if not self._names or self.values.on_pairs or self.values.numeric:
            return label
        plain = self._renamed(self.values.to_json(label))
        return self.values.parse(plain if isinstance(plain, str) else json.dumps(plain))

    def _renamed(self, plain: Any) -> Any:
        if isinstance(plain, dict):
            return {key: self._renamed(member) for key, member in plain.items()}
        if isinstance(plain, list):
            return [self._renamed(member) for member in plain]
        return self.name(plain) if isinstance(plain, str) else plain
