from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from aggregation_hub import InputError
from aggregation_hub.spec import load_spec
from aggregation_hub.spec.schedule import Schedule

BERLIN = ZoneInfo("Europe/Berlin")
SPRING = datetime(2026, 3, 29, tzinfo=BERLIN)  # 02:00 becomes 03:00.
AUTUMN = datetime(2026, 10, 25, tzinfo=BERLIN)  # 03:00 becomes 02:00.


def runs_on(day, **keys):
    schedule, times = Schedule(timezone="Europe/Berlin", **keys), []
    moment = day.astimezone(UTC) - timedelta(seconds=1)
    while (moment := schedule.next_after(moment)) < day + timedelta(days=1):
        times.append(moment)
    return times


@pytest.mark.parametrize(
    ("day", "cron", "expected"),
    [
        (SPRING, "30 2 * * *", ["03:00 CEST"]),
        (AUTUMN, "30 2 * * *", ["02:30 CEST"]),
        (SPRING, "30 2,3 * * *", ["03:00 CEST", "03:30 CEST"]),
        (SPRING, "*/30 2 * * *", ["03:00 CEST"]),
        (AUTUMN, "*/30 2 * * *", ["02:00 CEST", "02:30 CEST"]),
        (SPRING, "0 9 * * SUN", ["09:00 CEST"]),
        (AUTUMN, "0 9 * * 0", ["09:00 CET"]),
        (AUTUMN, "0 9 * * MON-FRI", []),
        (AUTUMN, "@daily", ["00:00 CEST"]),
    ],
)
def test_a_time_of_day_runs_once_when_the_clocks_change(day, cron, expected):
    assert [f"{t.astimezone(BERLIN):%H:%M %Z}" for t in runs_on(day, cron=cron)] == expected


@pytest.mark.parametrize("day", [SPRING, AUTUMN])
def test_every_second_hour_is_twelve_runs_on_a_short_or_a_long_day(day):
    assert len(runs_on(day, cron="0 */2 * * *")) == 12


@pytest.mark.parametrize("day", [SPRING, AUTUMN])
@pytest.mark.parametrize(
    "keys", [{"cron": "*/15 * * * *"}, {"cron": "0,15,30,45 0-23 * * *"}, {"every": "15m"}]
)
def test_a_schedule_for_all_hours_keeps_its_pace_when_the_clocks_change(day, keys):
    gaps = {later - earlier for earlier, later in pairwise(runs_on(day, **keys))}
    assert gaps == {timedelta(minutes=15)}


def test_a_start_in_the_repeated_hour_does_not_repeat_its_run():
    second_pass = AUTUMN.replace(hour=2, minute=10, fold=1)
    due = Schedule(cron="30 2 * * *", timezone="Europe/Berlin").next_after(second_pass)
    assert due == datetime(2026, 10, 26, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("every", "seconds"), [("30s", 30), ("15m", 900), ("1h30m", 5400), (" 1d 2 h", 93600)]
)
def test_an_interval_is_read_with_its_units(every, seconds):
    assert Schedule(every=every).interval == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ('{cron: "61 * * * *"}', "bad minute"),
        ('{cron: "* * * *"}', "five fields"),
        ('{cron: "0 0 * * * *"}', "five fields"),
        ('{cron: "0 0 31 2 *"}', "bad day-of-month"),
        ('{cron: "0 0 */31 * MON#2"}', "no date ever matches"),
        ('{cron: "0 6 * * *", timezone: Europe/Berln}', 'Did you mean "Europe/Berlin"'),
        ('{cron: "0 6 * * *", timezone: Europe}', "no such zone"),
        ("{every: 15}", "with its unit"),
        ("{every: 0s}", "above zero"),
        ("{every: 99999999999d}", "such as 30s"),
        ('{every: 1h, cron: "0 6 * * *"}', "either `cron` or `every`"),
        ("{timezone: UTC}", "either `cron` or `every`"),
        ("{evry: 1h}", 'Did you mean "every"'),
    ],
)
def test_a_faulty_schedule_is_refused_with_its_line(tmp_path, schedule, message):
    path = tmp_path / "sync.yaml"
    path.write_text(f"source: {{use: files, with: {{paths: [a.csv]}}}}\nschedule: {schedule}\n")
    with pytest.raises(InputError, match=f"sync.yaml:2: .*{message}"):
        load_spec(path)
