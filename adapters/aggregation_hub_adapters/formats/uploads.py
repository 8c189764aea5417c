"""The names that Label Studio gives to uploaded files."""

import re

_UPLOAD = re.compile(r"^.*/data/upload/(\d+/)?([0-9a-f]{8}-)?")


def without_upload_prefix(key: str) -> str:
    """An uploaded file's own name, which is all that its copies in two projects have in common.

    >>> without_upload_prefix("/data/upload/2/50a1f75b-plum.jpg")
    'plum.jpg'
    """
    return _UPLOAD.sub("", key)
