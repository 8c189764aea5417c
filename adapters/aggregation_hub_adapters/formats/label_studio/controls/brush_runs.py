"""Between the run lengths of Label Studio's brush and those of COCO.

A brush is a stream of bits: a header, and then runs over the image's RGBA bytes, row by row. COCO
has runs of pixels, column by column and background first. The SDK's converter goes through every
byte of the image, where this goes through the runs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

_CHANNELS = 4
_BYTE = 8
_LENGTH_BITS = (3, 4, 8, 16)
"""The four widths that the editor gives the length of a run. A header may name others."""
_MOST_PIXELS = 1 << 28
"""A browser's canvas holds no more, so a larger size is damage."""


class _Bits:
    """Reads numbers from bytes, highest bit first. Raises a ValueError past the end."""

    def __init__(self, stream: bytes) -> None:
        self._bits = f"{int.from_bytes(stream):0{_BYTE * len(stream)}b}"
        self._position = 0

    def read(self, width: int) -> int:
        start, self._position = self._position, self._position + width
        if self._position > len(self._bits):
            raise ValueError("the brush ends early")
        return int(self._bits[start : self._position], 2)


def decode(rle: Sequence[int], width: int, height: int) -> list[int]:
    """COCO's run lengths for a brush on an image of this size. Raises a ValueError if damaged."""
    if not (isinstance(rle, list) and width > 0 and 0 < width * height <= _MOST_PIXELS):
        raise ValueError("not a brush on an image")
    values, lengths = np.array(list(_runs(_Bits(bytes(rle)), width * height * _CHANNELS))).T
    # A pixel belongs to the run that holds its last byte, which is its opacity.
    pixels = np.diff(np.minimum(np.cumsum(lengths) // _CHANNELS, width * height), prepend=0)
    # The edge of a stroke is soft, and runs where it is half as opaque as the middle.
    is_painted = values > values[pixels > 0].max() / 2
    return _turned(np.repeat(is_painted, pixels).reshape(height, width))


def encode(counts: Sequence[int], width: int, height: int) -> list[int]:
    """A brush for COCO's run lengths on an image of this size."""
    columns = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height)
    parts = [f"{width * height * _CHANNELS:032b}{_BYTE - 1:05b}"]
    parts += [f"{bits - 1:04b}" for bits in _LENGTH_BITS]
    longest = 1 << _LENGTH_BITS[-1]
    for position, pixels in enumerate(_turned(columns)):
        value = 255 * (position % 2)
        for left in range(pixels * _CHANNELS, 0, -longest):
            length = min(left, longest)
            size = next(size for size, bits in enumerate(_LENGTH_BITS) if length <= 1 << bits)
            parts.append(f"1{size:02b}{length - 1:0{_LENGTH_BITS[size]}b}{value:08b}")
    stream = "".join(parts)
    stream += "0" * (-len(stream) % _BYTE)
    return list(int(stream, 2).to_bytes(len(stream) // _BYTE))


def _runs(bits: _Bits, total: int) -> Iterator[tuple[int, int]]:
    """The value and the length of each run in a brush of `total` bytes."""
    if bits.read(32) != total:
        raise ValueError("the brush is for an image of another size")
    value_bits = bits.read(5) + 1
    length_bits = [bits.read(4) + 1 for _ in _LENGTH_BITS]
    while total > 0:
        repeats = bits.read(1)
        length = bits.read(length_bits[bits.read(2)]) + 1
        if repeats:
            yield bits.read(value_bits), length
        else:
            yield from ((bits.read(value_bits), 1) for _ in range(length))
        total -= length


def _turned(mask: "np.typing.NDArray[np.bool_]") -> list[int]:
    """The run lengths of a mask, column by column and background first.

    >>> _turned(np.array([[0, 1, 1], [0, 1, 0]], dtype=bool))
    [2, 3, 1]
    """
    height = len(mask)
    before_top = np.concatenate([[False], mask[-1, :-1]])
    differs_from_previous = mask != np.vstack([before_top, mask[:-1]])
    rows, columns = np.divmod(np.flatnonzero(differs_from_previous), mask.shape[1])
    starts = np.sort(columns * height + rows)
    return [int(length) for length in np.diff(starts, prepend=0, append=mask.size)]
