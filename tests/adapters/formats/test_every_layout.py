"""One known set of answers, written in every layout, reads back the same."""

import csv
import io
import json
import random
from xml.sax.saxutils import quoteattr

import pandas as pd
import pytest

CLASSES = (["cat", "dog", "emu"], ["0", "1"], ["not sure", "très bien", 'a "so-so"', "u.s. news"])


def crowd(seed):
    """Answers as (item, worker, label), in no order, in which workers skip some items."""
    rng = random.Random(seed)
    classes = CLASSES[seed % len(CLASSES)]
    workers = rng.sample(["ana", "ben", "cy", "dee", "eli", "fay"], rng.randint(3, 6))
    answers = [
        (str(item), worker, rng.choice(classes))
        for item in range(101, rng.randint(112, 170))
        for worker in rng.sample(workers, rng.randint(2, len(workers)))
    ]
    return rng.sample(answers, len(answers))


def by(position, answers):
    """From each item to its labels by worker, or from each worker to their labels by item."""
    groups = {}
    for answer in answers:
        groups.setdefault(answer[position], {})[answer[1 - position]] = answer[2]
    return groups


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_lines(records):
    return "\n".join(map(json.dumps, records))


def per_item(record):
    """A layout with a record for each item, given the item's labels by worker."""
    return lambda answers: [{"id": item} | record(own) for item, own in by(0, answers).items()]


def listed(own):
    return [{"worker": worker, "label": label} for worker, label in own.items()]


PACKED = {
    "records": per_item(lambda own: {"options": [{"id": 1, "text": "A"}], "votes": listed(own)}),
    "parallel": per_item(lambda own: {"annotators": [*own], "labels": [*own.values()]}),
    "joined": per_item(lambda own: {"raters": ",".join(own), "votes": ",".join(own.values())}),
    "object": per_item(lambda own: {"annotators": ",".join(own), "annotations": own}),
    "pairs": per_item(lambda own: {"annotations": [*own.items()]}),
    "voters": per_item(
        lambda own: {"votes": {x: [w for w in own if own[w] == x] for x in own.values()}}
    ),
    "columns": per_item(lambda own: {"votes": {"worker": [*own], "label": [*own.values()]}}),
    "numbered": per_item(
        lambda own: {
            f"{key}_{n}": each[key] for n, each in enumerate(listed(own), 1) for key in each
        }
    ),
    "argilla_1": per_item(
        lambda own: {"q": [{"user_id": w, "value": own[w], "status": "submitted"} for w in own]}
    ),
    "argilla_flat": per_item(
        lambda own: {"q.responses": [*own.values()], "q.responses.users": [*own]}
    ),
}
CONTAINERS = {
    "jsonl": as_lines,
    "csv": lambda records: pd.DataFrame(records).to_csv(index=False),
    "parquet": lambda records: pd.DataFrame(records).to_parquet(),
}


def two_deep(answers):
    steps = PACKED["records"](answers)
    return {"a.jsonl": as_lines({"recipe": n, "steps": steps[n::3]} for n in range(3))}


def wide(answers):
    workers = list(by(1, answers))
    rows = [[item, *map(own.get, workers)] for item, own in by(0, answers).items()]
    return {"a.csv": as_csv([["id", *workers], *rows])}


def label_studio(answers):
    control = {"from_name": "q", "to_name": "t", "type": "choices"}
    tasks = [
        {
            "id": int(item),
            "data": {"t": item},
            "annotations": [
                {"completed_by": w, "result": [control | {"value": {"choices": [own[w]]}}]}
                for w in own
            ],
        }
        for item, own in by(0, answers).items()
    ]
    return {"a.json": json.dumps(tasks)}


def mturk_buttons(answers):
    classes = sorted({label for _, _, label in answers})
    header = ["HITId", "WorkerId", *(f"Answer.q.{name}" for name in classes)]
    rows = [[i, w, *(str(name == label).lower() for name in classes)] for i, w, label in answers]
    return {"a.csv": as_csv([header, *rows])}


def doccano(answers):
    return {
        f"{worker}.jsonl": as_lines(
            {"id": int(i), "text": f"T{i}", "label": [own[i]] if i in own else [], "Comments": []}
            for i in by(0, answers)
        )
        for worker, own in (by(1, answers) | {"admin": {}}).items()
    }


def argilla(answers):
    def record(own):
        responses = [{"value": label, "user_id": worker} for worker, label in own.items()]
        return {"fields": {"text": "T"}, "responses": {"q": responses}}

    return {"a.json": json.dumps(per_item(record)(answers))}


def prodigy(answers):
    task = {"options": [{"id": "x", "text": "X"}], "answer": "accept", "_view_id": "choice"}
    lines = (
        task | {"_input_hash": int(item), "_annotator_id": worker, "accept": [label]}
        for item, worker, label in answers
    )
    return {"a.jsonl": as_lines(lines)}


def zooniverse(answers):
    header = ["user_name", "user_id", "workflow_id", "annotations", "subject_data", "subject_ids"]
    rows = [
        [w, "", 7, json.dumps([{"task": "T0", "value": label}]), json.dumps({i: {}}), i]
        for i, w, label in answers
    ]
    return {"a.csv": as_csv([header, *rows])}


def qualtrics(answers):
    items = list(by(0, answers))
    ids = [json.dumps({"ImportId": name}) for name in ("_recordId", *(f"QID{i}" for i in items))]
    headers = [["ResponseId", *items], ["Response ID", *(f"And {i}?" for i in items)], ids]
    rows = [[worker, *map(own.get, items)] for worker, own in by(1, answers).items()]
    return {"a.csv": as_csv([*headers, *rows])}


def cvat(answers, shape="<tag label={}/>"):
    image = f'<image name="{{}}" width="9" height="9">{shape}</image>'
    return {
        f"{worker}.xml": "<annotations>{}</annotations>".format(
            "".join(image.format(item, quoteattr(label)) for item, label in own.items())
        )
        for worker, own in by(1, answers).items()
    }


def coco(answers):
    def document(own):
        return {
            "images": [{"id": n, "file_name": item} for n, item in enumerate(own)],
            "categories": [{"id": n, "name": label} for n, label in enumerate(own.values())],
            "annotations": [
                {"image_id": n, "category_id": n, "bbox": [1, 2, 3, 4]} for n in range(len(own))
            ],
        }

    return {f"{worker}.json": json.dumps(document(own)) for worker, own in by(1, answers).items()}


def table(*header):
    return lambda answers: {"a.csv": as_csv([header, *answers])}


def packed(form, suffix):
    return lambda answers: {f"a.{suffix}": CONTAINERS[suffix](PACKED[form](answers))}


LAYOUTS = {
    "long": table("item", "worker", "label"),
    "mturk": table("HITId", "WorkerId", "Answer.q"),
    "toloka": table("INPUT:text", "ASSIGNMENT:worker_id", "OUTPUT:q"),
    "appen": table("_unit_id", "_worker_id", "q"),
    "nested": lambda answers: {"a.json": json.dumps(by(1, answers))},
    **{f"{form}.{suffix}": packed(form, suffix) for form in PACKED for suffix in CONTAINERS},
    **{
        layout.__name__: layout
        for layout in (
            *(two_deep, wide, label_studio, mturk_buttons, doccano),
            *(argilla, prodigy, zooniverse, qualtrics, cvat),
        )
    },
}
BOXES = {
    "coco": coco,
    "cvat": lambda answers: cvat(answers, '<box label={} xtl="1" ytl="2" xbr="4" ybr="6"/>'),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_choices_read_back_from_every_layout(answers, layout):
    for seed in range(len(CLASSES)):
        given = crowd(seed)
        assert sorted(answers(LAYOUTS[layout](given), wide=layout == "wide")) == sorted(given)


@pytest.mark.parametrize("layout", BOXES)
def test_the_same_boxes_read_back_from_every_layout(answers, layout):
    box = {"x": 1, "y": 2, "width": 3, "height": 4}
    for seed in range(len(CLASSES)):
        given = crowd(seed)
        found = [(i, w, json.loads(label)) for i, w, label in answers(BOXES[layout](given))]
        assert sorted(found) == [(i, w, [box | {"label": name}]) for i, w, name in sorted(given)]
