"""How a result looks in Jupyter."""

from html import escape

import pandas as pd

_MAX_ROWS = 10


def as_html(summary: str, table: pd.DataFrame) -> str:
    """The summary, above the first and last rows of a table. Users' text stays text."""
    rows = table.to_html(max_rows=_MAX_ROWS, show_dimensions=True, notebook=True, index=False)
    # Jupyter would take the text between two dollar signs for a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<pre style="white-space: pre-wrap">{escape(summary)}</pre>{rows}</div>'
    )
