"""A simulated member of a local server, who sends the requests that their browser would."""

from collections.abc import Callable
from typing import Any

import httpx

from examples.label_studio.owner import Owner, choice_result
from examples.label_studio.server import PASSWORD

_SECONDS_A_TASK = 6.0


class Member:
    """Signs up as `name`@example.com, with the server's usual password."""

    def __init__(self, url: str, name: str) -> None:
        self.email = f"{name}@example.com"
        with httpx.Client(base_url=url, trust_env=False, timeout=None) as browser:
            form = {"email": self.email, "password": PASSWORD, "how_find_us": "Search engine"}
            form["csrfmiddlewaretoken"] = browser.get("/user/signup/").cookies["csrftoken"]
            browser.post("/user/signup/", data=form)
            token = browser.get("/api/current-user/token").raise_for_status().json()["token"]
        self.call = Owner(url, token).call

    def next_task(self, project: int) -> dict[str, Any] | None:
        """What "Label All Tasks" shows next, if anything."""
        everything = {"selectedItems": {"all": True, "excluded": []}}
        try:
            return dict(
                self.call("POST", "dm/actions", everything, id="next_task", project=project)
            )
        except httpx.HTTPStatusError as error:
            if error.response.status_code == httpx.codes.NOT_FOUND:
                return None
            raise

    def submit(self, task: dict[str, Any], label: str | None) -> None:
        """Answers a task, or without a label skips it."""
        annotation = {
            "result": choice_result(label) if label else [],
            "was_cancelled": label is None,
            "lead_time": _SECONDS_A_TASK,
        }
        self.call("POST", f"tasks/{task['id']}/annotations/", annotation)

    def label_next(self, project: int, answer: Callable[[str], str | None]) -> str | None:
        """Answers the stream's next task by its text. Returns that text, or None at the end."""
        if (task := self.next_task(project)) is None:
            return None
        self.submit(task, answer(task["data"]["text"]))
        return str(task["data"]["text"])
