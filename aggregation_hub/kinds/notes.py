"""What a drawing says of a region besides its class."""

from aggregation_hub.kinds.regions import Region


def region_note(region: Region) -> str:
    """The region's attributes in words, such as "tone: angry"."""
    return "; ".join(f"{control}: {', '.join(names)}" for control, names in region.choices)
