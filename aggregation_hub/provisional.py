"""Names that plugins may import, but that a later release may still change.

The built-in plugins and adapters use them. Once a name has proved itself, it moves to
`aggregation_hub`, and from then on it stays as it is.
"""

__all__: list[str] = []
