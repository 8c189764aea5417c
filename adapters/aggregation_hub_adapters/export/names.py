"""Users' text as the names of files."""

import re
from collections.abc import Iterable

_MAX_LENGTH = 100
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def file_stems(names: Iterable[str]) -> list[str]:
    """For each name, one that is safe on any system, and differs from the others in any case.

    >>> file_stems(["../a b", "Cat", "cat"])
    ['_a b', 'Cat', 'cat-2']
    """
    stems, taken = [], set()
    for name in names:
        safe = re.sub(r"[^\w .()+,=@-]", "_", name)[:_MAX_LENGTH].strip(" .") or "_"
        stem = safe = f"_{safe}" if _WINDOWS_DEVICE.match(safe) else safe
        number = 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{safe}-{number}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems
