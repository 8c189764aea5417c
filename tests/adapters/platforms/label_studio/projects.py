"""Projects on the test server, seen through its API and not through the hub."""

import json
import multiprocessing
import os
from dataclasses import dataclass
from pathlib import Path

from aggregation_hub.cli import main
from examples.label_studio.owner import Owner

VOTES = {
    "one": {"ana": "cat", "ben": "cat", "chen": "cat"},
    "two": {"ana": "dog", "ben": "dog", "chen": "cat"},
    "three": {"ana": "dog", "ben": "dog", "chen": "dog"},
    "four": {"ana": "cat", "ben": "cat", "chen": "dog"},
    "five": {"ana": "dog"},
    "six": {},
}
MAJORITY = {"one": ["cat"], "two": ["dog"], "three": ["dog"], "four": ["cat"], "five": ["dog"]}
OURS = "aggregation-hub"


@dataclass
class Project:
    owner: Owner
    id: int

    def call(self, method, path="", body=None):
        return self.owner.call(method, f"projects/{self.id}/{path}", body)

    def tasks(self):
        fields = "id,data,meta,overlap,is_labeled,total_predictions,created_at,annotations,result"
        fields += ",completed_by,ground_truth"
        listing = {"fields": "all", "include": fields, "page_size": 1000, "resolve_uri": False}
        return self.owner.call("GET", "tasks/", project=self.id, **listing)["tasks"]

    def task(self, text):
        return next(task for task in self.tasks() if task["data"]["text"] == text)

    def predictions(self, ours=True):
        every = self.owner.call("GET", "predictions/", project=self.id)
        fields = ("id", "task", "result", "score")
        return [
            {key: each[key] for key in fields}
            for each in every
            if (each["model_version"] == OURS) == ours
        ]

    def consensus(self):
        """By text, the label of each of our predictions, so that a duplicate shows."""
        texts, labels = {task["id"]: task["data"]["text"] for task in self.tasks()}, {}
        for each in self.predictions():
            labels.setdefault(texts[each["task"]], []).extend(each["result"][0]["value"]["choices"])
        return labels

    def theirs(self):
        """Everything that a plain sync must leave as it is."""
        tasks = [{**task, "total_predictions": None} for task in self.tasks()]
        settings = self.call("GET")
        keys = ("label_config", "model_version", "show_collab_predictions")
        return tasks, self.predictions(ours=False), [settings[key] for key in keys], self.tabs()

    def tabs(self):
        return [tab["data"] for tab in self.owner.call("GET", "dm/views/", project=self.id)]

    def shown_in(self, title):
        """The tasks in a tab, in its order, or none if there is no such tab yet."""
        views = self.owner.call("GET", "dm/views/", project=self.id)
        view = next((view["id"] for view in views if view["data"]["title"] == title), None)
        return self.owner.call("GET", "tasks/", view=view)["tasks"] if view else []

    def companions(self):
        listing = {"page_size": 100, "include": "id,description"}
        return [
            Project(self.owner, each["id"])
            for each in self.owner.call("GET", "projects/", **listing)["results"]
            if f"reliability:{self.id}]" in each["description"]
            or f"reliability:{self.id}," in each["description"]
        ]

    def annotate(self, text, name, label, **more):
        path = f"tasks/{self.task(text)['id']}/annotations/"
        return self.owner.call("POST", path, self.owner.choice(name, label, **more))

    def predict(self, text, label, model):
        result = self.owner.choice("ana", label)["result"]
        row = {"task": self.task(text)["id"], "result": result, "model_version": model, "score": 1}
        return self.owner.call("POST", "predictions/", row)


def write_spec(url, project, *, source=(), sink=(), method="majority", **more):
    """Writes hub.yaml. The companion project is off unless a test asks for it."""
    connection = {"url": url, "project": project, "token": "${LABEL_STUDIO_API_KEY}"}
    spec = {
        "source": {"use": "label_studio", "with": connection | dict(source)},
        "chain": [method],
        "sinks": [
            {"use": "label_studio", "with": {"reliability": "off", **dict(sink)}},
            {"use": "files", "with": {"folder": "out"}},
        ],
    }
    Path("hub.yaml").write_text(json.dumps(spec | more, indent=1))


def start_run():
    """Runs hub.yaml in a process that can be killed. Forking spares each run its imports."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        [
            "aggregation_hub.service.idle",
            "aggregation_hub_adapters.platforms.label_studio",
            "httpx",
            "label_studio_sdk.core.client_wrapper",
            "scipy.stats",
        ]
    )
    process = processes.Process(target=_run_spec, args=(Path.cwd(), dict(os.environ)))
    process.start()
    return process


def _run_spec(folder, environment):
    os.chdir(folder)
    os.environ.update(environment)
    main(["run", "hub.yaml"])


def load_sample(owner, folder):
    """A project with a sample export's content, and each task's id in the sample by its new id."""
    names = {2: "ana", 3: "ben", 4: "chen", 5: "dara"}
    sample = sorted(json.loads((folder / "export.json").read_bytes()), key=lambda task: task["id"])
    kept = ("result", "was_cancelled", "ground_truth", "lead_time")
    tasks = [
        {
            "data": task["data"],
            "annotations": [
                {key: each[key] for key in kept}
                | {"completed_by": owner.user(names[each["completed_by"]])}
                for each in sorted(task["annotations"], key=lambda each: each["id"])
            ],
        }
        for task in sample
    ]
    config = (folder / "config.xml").read_text("utf-8")
    project = Project(owner, owner.create_project(folder.name, config, tasks))
    ids = zip(project.tasks(), sample, strict=True)
    return project, {str(new["id"]): str(old["id"]) for new, old in ids}
