"""Fills a local server through its API, as its owner would. It shares no code with the hub."""

from collections.abc import Iterable, Mapping
from typing import Any
from xml.sax.saxutils import quoteattr

import httpx

from examples.label_studio.server import TOKEN


class Owner:
    """The owner of the server at `url`."""

    def __init__(self, url: str, token: str = TOKEN) -> None:
        self._client = httpx.Client(
            base_url=f"{url}/api/",
            headers={"Authorization": f"Token {token}"},
            limits=httpx.Limits(max_keepalive_connections=0),
            timeout=None,
            trust_env=False,
        )
        self._users: dict[str, int] = {}

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        response = self._client.request(method, path, json=body, params=params)
        if response.is_error:
            problem = f"{method} {path}: {response.status_code} {response.text[:500]}"
            raise httpx.HTTPStatusError(problem, request=response.request, response=response)
        return response.json() if response.content else None

    def user(self, name: str) -> int:
        """The id of `name`@example.com, who is added if need be."""
        email = f"{name}@example.com"
        if email not in self._users:
            self._users = {user["email"]: user["id"] for user in self.call("GET", "users/")}
        if email not in self._users:
            person = {"email": email, "username": name}
            self._users[email] = self.call("POST", "users/", person)["id"]
        return self._users[email]

    def create_project(self, title: str, config: str, tasks: list[Any], **settings: Any) -> int:
        project = self.call(
            "POST", "projects/", {"title": title, "label_config": config, **settings}
        )
        if tasks:
            self.call("POST", f"projects/{project['id']}/import", tasks)
        return int(project["id"])

    def choice(self, name: str, label: str, **more: Any) -> dict[str, Any]:
        """An annotation by `name` for a project of `choice_config`."""
        result = choice_result(label)
        # An imported annotation is ground truth unless it says otherwise.
        return {"completed_by": self.user(name), "result": result, "ground_truth": False, **more}

    def choice_tasks(self, votes: Mapping[str, Mapping[str, str]]) -> list[dict[str, Any]]:
        """Tasks to import, from each text's labels by annotator."""
        return [
            {"data": {"text": text}, "annotations": [self.choice(*vote) for vote in labels.items()]}
            for text, labels in votes.items()
        ]


def choice_result(label: str) -> list[dict[str, Any]]:
    """The result that picks `label` in a project of `choice_config`."""
    value = {"choices": [label]}
    return [{"from_name": "label", "to_name": "text", "type": "choices", "value": value}]


def choice_config(labels: Iterable[str]) -> str:
    """A labeling config that asks for one `label` of a `text`."""
    choices = "".join(f"<Choice value={quoteattr(label)}/>" for label in labels)
    return (
        '<View><Text name="text" value="$text"/>'
        f'<Choices name="label" toName="text">{choices}</Choices></View>'
    )
