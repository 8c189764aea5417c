"""When a spec is to run."""

import re
from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import ConfigDict, field_validator, model_validator

from aggregation_hub.errors import suggest
from aggregation_hub.plugins.documented import Documented

_INTERVAL = re.compile(
    " *".join(rf"(?:(\d{{1,5}}) ?{unit})?" for unit in ("d", "h", "m", "s")), re.ASCII
)
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


class Schedule(Documented):
    """Either `cron`, with a `timezone`, or `every`."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    cron: str | None = None
    """Minute, hour, day of the month, month and weekday, in quotes: "30 6 * * MON-FRI"."""
    timezone: str = "UTC"
    """The zone whose clock `cron` reads, such as Europe/Berlin."""
    every: str | None = None
    """The time from one run's start to the next, such as 30s, 15m, 1h30m or 1d."""

    @property
    def interval(self) -> timedelta | None:
        return _parse_interval(self.every) if self.every else None

    def next_after(self, moment: datetime) -> datetime:
        """When to run next, in UTC, strictly after `moment`.

        >>> Schedule(cron="0 9 * * *", timezone="Asia/Tokyo").next_after(
        ...     datetime(2030, 1, 1, 12, tzinfo=UTC)
        ... ).isoformat()
        '2030-01-02T00:00:00+00:00'
        """
        if self.interval:
            return moment.astimezone(UTC) + self.interval
        assert self.cron is not None
        times = CronSim(_spelled_out(self.cron), moment.astimezone(ZoneInfo(self.timezone)))
        # In an hour that is being repeated, cronsim first offers times from its first pass.
        return next(time for time in (each.astimezone(UTC) for each in times) if time > moment)

    def __str__(self) -> str:
        return f"every {self.every}" if self.every else f'at "{self.cron}" in {self.timezone}'

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str | None) -> str | None:
        if cron is None:
            return None
        cron = _SHORTHANDS.get(cron.lower(), cron)
        advice = 'Give minute, hour, day of the month, month and weekday, as in "*/15 * * * *"'
        if len(cron.split()) != 5:
            raise ValueError(f"it needs five fields. {advice}")
        try:
            next(CronSim(cron, datetime.now(UTC)))
        except CronSimError as error:
            raise ValueError(f"{error}. {advice}") from None
        except StopIteration:
            raise ValueError(f"no date ever matches it. {advice}") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"no such zone. {suggest(timezone, available_timezones())}") from None
        return timezone

    @field_validator("every")
    @classmethod
    def _check_every(cls, every: str | None) -> str | None:
        if every is not None and not _parse_interval(every):
            raise ValueError("give a time above zero with its unit, such as 30s, 15m, 2h or 1d")
        return every

    @model_validator(mode="after")
    def _check_one_rule(self) -> Self:
        if (self.cron is None) == (self.every is None):
            raise ValueError("give either `cron` or `every`, and not both")
        return self


def _parse_interval(text: str) -> timedelta | None:
    if not (match := _INTERVAL.fullmatch(text)):
        return None
    days, hours, minutes, seconds = map(int, match.groups("0"))
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


def _spelled_out(cron: str) -> str:
    """The same times, written so that cronsim runs each once when the clocks change.

    Like Debian's cron, it lets anything that starts with a star follow the clock, which skips the
    2:00 of "0 */2 * * *" in spring and doubles it in autumn. That only suits a job for all hours.
    """
    parsed = CronSim(cron, datetime.now(UTC))
    minutes, hours = (",".join(map(str, field)) for field in (parsed.minutes, parsed.hours))
    return " ".join([minutes, "*" if len(parsed.hours) == 24 else hours, *cron.split()[2:]])
