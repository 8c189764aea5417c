"""The options that the source and the sink share."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)

from aggregation_hub_adapters.platforms.label_studio.client import Client


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it should look like http://localhost:8080")
    if parts.username or parts.password:
        raise ValueError("it should hold no user name or password. Give `token` instead")
    if "projects" in parts.path.split("/") or parts.query or parts.fragment:
        raise ValueError("it should end before /projects. Give the project's number as `project`")
    return parts.geturl().rstrip("/")


def _one_word(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if not text or not all("!" <= character <= "~" for character in text):
        raise ValueError("it should be one word, as Account & Settings in Label Studio shows it")
    return SecretStr(text)


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


OneOrMore = BeforeValidator(_listed, json_schema_input_type=str | list[str])
Projects = Annotated[
    tuple[PositiveInt, ...],
    Field(min_length=1),
    BeforeValidator(_listed, json_schema_input_type=PositiveInt | list[PositiveInt]),
    AfterValidator(lambda projects: tuple(sorted(set(projects)))),
]


class Connection(BaseModel):
    """Which projects of which server."""

    model_config = ConfigDict(defer_build=True)

    url: Annotated[str, AfterValidator(_address)]
    """The server's address, with any path prefix."""
    token: Annotated[SecretStr, AfterValidator(_one_word)]
    """A personal access token or a legacy token. Write ${LABEL_STUDIO_API_KEY}."""
    project: Projects
    """The project's number, or a list of several."""
    join_on: str | None = None
    """A data field. Tasks with the same value in it are one item, whatever their project."""
    timeout: PositiveFloat = 600
    """Seconds to wait for one reply."""
    requests_per_minute: PositiveInt = 450
    """The most requests to send in a minute. The hosted service allows 500."""

    def connect(self) -> Client:
        token = self.token.get_secret_value()
        return Client(self.url, token, self.timeout, self.requests_per_minute)
