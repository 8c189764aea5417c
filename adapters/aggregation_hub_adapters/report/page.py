"""Fills the report's templates."""

from operator import attrgetter

from aggregation_hub import RunResult, counted
from aggregation_hub_adapters.report import verdict
from aggregation_hub_adapters.report.excerpts import Excerpts
from aggregation_hub_adapters.report.section import Section
from aggregation_hub_adapters.report.showing import shorten

_FEW_SECTIONS = 5
"""With more questions, each is shorter and folded, and the weakest come first."""
_MAX_SECTIONS = 50
_TABLE_ROWS, _FOLDED_TABLE_ROWS = 15, 6


def render(result: RunResult) -> str:
    """The whole page. It has no date in it, so an unchanged result gives an unchanged file."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # Compiling costs more than the single use saves.
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "short": shorten,
        "counted": counted,
        "number": "{:,}".format,
        "percent": _percent,
        "decimal": "{:z.2f}".format,
    }
    environment.globals |= {"verdict": verdict}
    excerpts, many = Excerpts(result), len(result.questions) > _FEW_SECTIONS
    table_rows = _FOLDED_TABLE_ROWS if many else _TABLE_ROWS
    sections = [Section(excerpts, name, table_rows) for name in result.questions]
    return environment.get_template("page.html").render(
        record=result.record,
        headline=verdict.headline([verdict.grade(section.quality) for section in sections]),
        steps=list(verdict.next_steps(sections)),
        sections=sorted(sections, key=attrgetter("alpha"))[:_MAX_SECTIONS] if many else sections,
        many=many,
    )


def _percent(share: float) -> str:
    """A share that never rounds to all or nothing.

    >>> _percent(0.999), _percent(1.0), _percent(0.001)
    ('>99%', '100%', '<1%')
    """
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"
