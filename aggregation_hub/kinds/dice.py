"""The measure of similarity that kinds made of sets share."""


def dice(shared: float, size: int, other_size: int) -> float:
    """The Dice coefficient, or F1, of two collections. Two empty ones agree fully."""
    return 2 * shared / (size + other_size) if size + other_size else 1.0
