"""When a spec is to run."""

from pydantic import BaseModel, ConfigDict


class Schedule(BaseModel):
    """The `schedule` key of a spec."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    cron: str | None = None
    timezone: str = "UTC"
