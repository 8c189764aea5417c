"""Imports local Python files of plugins, and remembers the kinds that they register."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from aggregation_hub.model import Values


@dataclass
class _File:
    source: bytes
    module: ModuleType
    kinds: Sequence[type[Values[Any]]] = ()


@dataclass
class LocalFiles:
    """The local files that this process has loaded.

    Sources look a kind up by its name alone, without the spec that named the file. So a file's
    kinds are kept here, and where two files use one name, the one loaded last has it.
    """

    kinds: dict[str, type[Values[Any]]] = field(default_factory=dict)
    _files: dict[Path, _File] = field(default_factory=dict)

    def load(self, path: Path) -> ModuleType:
        """The file as a module, run anew unless it has kinds and is unchanged.

        Running it again makes new classes, and answers that were read before would not fit them.
        """
        source, earlier = path.read_bytes(), self._files.get(path.resolve())
        if earlier and earlier.kinds and earlier.source == source:
            return earlier.module
        if earlier:
            self.kinds = {name: k for name, k in self.kinds.items() if k not in earlier.kinds}
            del self._files[path.resolve()]
        module = _run(path, source)
        self._files[path.resolve()] = _File(source, module)
        return module

    def publish(self, path: Path, kinds: Sequence[type[Values[Any]]]) -> None:
        """Makes the kinds of a loaded file known by their names."""
        if kinds:
            self._files[path.resolve()].kinds = kinds
            self.kinds = self.kinds | {values_type.kind: values_type for values_type in kinds}


def _run(path: Path, source: bytes) -> ModuleType:
    name = f"_aggregation_hub_local_{sha256(bytes(path.resolve())).hexdigest()[:12]}"
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = str(path.absolute())
    # An import would write bytecode beside the file, and miss an edit within the same second.
    exec(compile(source, module.__file__, "exec"), vars(module))
    return module
