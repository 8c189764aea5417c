"""XML."""

from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.loading import limits


def read_xml(file: IO[bytes]) -> Element:
    """The root element. The file itself declares its encoding."""
    depth = 0
    try:
        for event, element in iterparse(file, ("start", "end"), forbid_dtd=True):
            depth += 1 if event == "start" else -1
            if depth > limits.MAX_DEPTH:
                raise limits.too_deep("XML")
            root: Element = element  # The last element to end.
    except DefusedXmlException:
        raise InputError("XML may not declare a DTD or entities. Export it again.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"this is not valid XML: {error}. If the file was cut short, export it again."
        ) from None
    return root
