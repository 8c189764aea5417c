"""Small invented projects with texts and pictures, as files that a user would bring."""

import json
import uuid

import numpy as np
from PIL import Image, ImageDraw

from aggregation_hub.testing import simulate, simulate_choices

WORKERS = [f"{name}@example.com" for name in ("ana", "ben", "chi", "dev", "eli", "fay")]
SENTENCE = "Ada Lovelace met the Analytical Society in London, and wrote to Turin about it."
ENTITIES = [("Ada Lovelace", "Person"), ("Analytical Society", "Group"), ("London", "Place")]


def with_long_ids(answers):
    """Items named by UUIDs and workers by emails, which are what overflows a phone."""
    items = {item: str(uuid.uuid5(uuid.NAMESPACE_OID, item)) for item in answers["item"]}
    workers = {f"w{number}": name for number, name in enumerate(WORKERS)}
    return answers.assign(item=answers["item"].map(items), worker=answers["worker"].map(workers))


def choices(folder):
    crowd = simulate_choices(items=80, workers=6, answers_per_item=3, accuracy=(0.55, 0.9))
    answers = with_long_ids(crowd.answers)
    names = {"c0": "billing", "c1": "delivery", "c2": "returns"}
    return answers.assign(label=answers["label"].map(names), text="My parcel came late again.")


def spans(folder):
    random = np.random.default_rng(0)

    def answer():
        marked = [entity for entity in ENTITIES if random.random() < 0.75]
        marked += [("Turin", "Place")] * (random.random() < 0.3)
        starts = [SENTENCE.index(words) for words, _ in marked]
        return json.dumps(
            [
                {"start": start, "end": start + len(words), "label": label}
                for start, (words, label) in zip(starts, marked, strict=True)
            ]
        )

    answers = choices(folder).iloc[:60]
    return answers.assign(label=[answer() for _ in answers.index], text=SENTENCE)


def boxes(folder):
    crowd = simulate("boxes", items=12, workers=6, answers_per_item=3)
    for item, truth in crowd.truth.items():
        picture = Image.linear_gradient("L").resize((720, 520)).point(lambda grey: 230 - grey // 2)
        for box in json.loads(truth):
            corners = [box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]]
            ImageDraw.Draw(picture).ellipse(corners, fill=70)
        picture.save(folder / f"{item}.png")
    return with_long_ids(crowd.answers.assign(image=crowd.answers["item"] + ".png"))


def questions(folder):
    """Six questions, so that the report folds their sections."""
    answers = choices(folder)
    columns = {
        f"topic_{seed}": simulate_choices(items=80, answers_per_item=3, seed=seed).answers["label"]
        for seed in range(5)
    }
    return answers.assign(**columns)


def write(project, folder):
    """Saves a project's answers and its items, and gives the arguments that read them."""
    answers = project(folder)
    data = [column for column in ("text", "image") if column in answers]
    answers[["item", *data]].drop_duplicates().to_csv(folder / "items.csv", index=False)
    answers.drop(columns=data).to_csv(folder / "answers.csv", index=False)
    labels = [column for column in answers if column not in ("item", "worker", *data)]
    return {"answers": folder / "answers.csv", "items": folder / "items.csv", "label": labels}
