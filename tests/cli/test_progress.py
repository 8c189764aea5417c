import io
import re
import sys

from aggregation_hub.cli import _progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_pipe_gets_a_plain_line_per_activity_and_then_one_every_ten_seconds(capsys, monkeypatch):
    with _progress.showing_progress() as progress:
        for second in range(25):
            monkeypatch.setattr(_progress.time, "monotonic", lambda second=second: second)
            progress("Reading", 100 * second, 2500)
    lines = re.findall(r"(?m)^[\d-]{10} [\d:]{8} [+-]\d{4} (.*)$", capsys.readouterr().err)
    assert lines == ["Reading", "Reading: 1,000 of 2,500", "Reading: 2,000 of 2,500"]


def test_a_terminal_gets_a_bar_with_the_activity_as_it_is(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with _progress.showing_progress() as progress:
        progress("Reading [/batch].csv", 3, 4)
    assert "Reading [/batch].csv" in terminal.getvalue()
    assert "3/4" in terminal.getvalue()
