"""Reads a spec's file of YAML."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from aggregation_hub.errors import InputError
from aggregation_hub.spec.document import Document, Location

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_VALUES = 100_000
"""Counted with aliases expanded, since a few lines of them can stand for billions of values."""

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")


def read_document(path: Path) -> Document:
    """Reads YAML without guessing types, so `no` and `01` stay text, and fills in `${NAME}`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a spec has at most {MAX_BYTES:,} bytes. Is this a spec?")
        root = yaml.compose(path.read_text(encoding="utf-8-sig"), Loader=yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{path}: cannot read the spec: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the spec is not UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: the spec is nested more than {MAX_DEPTH} deep.") from None
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a token.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = " Put a value that starts with * in quotes." if "alias" in str(error) else ""
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}.{advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not valid YAML: it has control characters.") from None
    lines: dict[Location, int] = {}
    content = _convert(root, (), lines, Document(None, path, lines)) if root else None
    return Document(content, path, lines)


def _convert(node: yaml.Node, at: Location, lines: dict[Location, int], document: Document) -> Any:
    lines.setdefault(at, node.start_mark.line + 1)
    if len(at) > MAX_DEPTH:
        raise document.error(at, f"the spec is nested more than {MAX_DEPTH} deep.")
    if len(lines) > MAX_VALUES:
        raise document.error(at[:1], f"the spec and its aliases hold over {MAX_VALUES:,} values.")
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and node.value in ("", "~", "null"):
            return None
        return _VARIABLE.sub(lambda match: _variable(match, at, document), node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_convert(child, (*at, n), lines, document) for n, child in enumerate(node.value)]
    assert isinstance(node, yaml.MappingNode)
    content = {}
    for key, child in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise document.error(at, "a key must be plain text.")
        lines[*at, key.value] = key.start_mark.line + 1
        if key.value in content:
            raise document.error((*at, key.value), f'"{key.value}" is given twice. Keep one.')
        if node.flow_style and _lacks_colon(key, child):
            # The key is not repeated, since in {token:abc} it holds the secret.
            raise document.error(
                (*at, key.value),
                "a key in braces has no value. Put a space after each colon, and put a value that "
                "has a comma in quotes.",
            )
        content[key.value] = _convert(child, (*at, key.value), lines, document)
    return {key: value for key, value in content.items() if value is not None}


def _lacks_colon(key: yaml.Node, child: yaml.Node) -> bool:
    """YAML reads `{a:b}` and the end of `{a: b,c}` as keys whose value is empty."""
    if child.value != "" or child.start_mark.index != child.end_mark.index:
        return False
    return ":" not in (key.end_mark.buffer or "")[key.end_mark.index : child.end_mark.index]


def _variable(match: re.Match[str], at: Location, document: Document) -> str:
    escaped, name = match.groups()
    if escaped:
        return match[0][1:]
    if name not in os.environ:
        raise document.error(at, f"the environment variable {name} is not set. Export it first.")
    return os.environ[name]
