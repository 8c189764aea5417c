"""Model files: safetensors, whose header names the method, a format version and a checksum."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from aggregation_hub import FloatArray, InputError, quoted

MAX_BYTES = 100_000_000

_HEADER = "aggregation_hub"


@dataclass(frozen=True)
class ModelFormat:
    """What one method's model files hold."""

    method: str
    version: int
    shapes: Mapping[str, tuple[int | None, ...]]
    """The shape of each tensor, by name. None stands for any length."""

    def write(self, tensors: Mapping[str, FloatArray]) -> bytes:
        """A file's content, which is the same whenever the tensors are."""
        stored = {name: np.array(tensors[name], np.float32, order="C") for name in self.shapes}
        header = {"method": self.method, "version": self.version, "checksum": _checksum(stored)}
        # safetensors writes several keys in no fixed order, so there is only one.
        return save(stored, {_HEADER: json.dumps(header)})

    def read(self, path: Path) -> dict[str, FloatArray]:
        """The tensors of a file, or an `InputError` that says why it cannot serve."""
        remedy = f"Make one with `aggregation-hub train --method {self.method}`."
        damaged = InputError(f"{path}: this is not a model file, or it is damaged. {remedy}")
        if not path.is_file():
            raise InputError(f"{path}: no such model file. {remedy}")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a model file has at most {MAX_BYTES:,} bytes. {remedy}")
        try:
            with safe_open(path, "numpy") as file:
                if _HEADER not in (metadata := file.metadata() or {}):
                    raise InputError(f"{path}: this model is not Aggregation Hub's. {remedy}")
                header = json.loads(metadata[_HEADER])
                self._check_header(path, str(header["method"]), int(header["version"]), remedy)
                tensors = {name: file.get_tensor(name) for name in self.shapes}
        except OSError as error:
            raise InputError(f"{path}: cannot read the model file: {error}.") from None
        except (SafetensorError, ValueError, KeyError, TypeError, RecursionError):
            raise damaged from None
        if header.get("checksum") != _checksum(tensors) or not all(
            _fits(tensors[name], shape) for name, shape in self.shapes.items()
        ):
            raise damaged
        return {name: tensor.astype(float) for name, tensor in tensors.items()}

    def _check_header(self, path: Path, method: str, version: int, remedy: str) -> None:
        if method != self.method:
            raise InputError(
                f'{path}: this model is for {quoted(method)}, not for "{self.method}". {remedy}'
            )
        if version > self.version:
            raise InputError(
                f"{path}: this model has format version {version}, and this release reads up to "
                f"{self.version}. Upgrade aggregation-hub, or train the model again."
            )


def require_torch() -> None:
    """Raises an `InputError` unless torch, which only training needs, can be imported."""
    try:
        import_module("torch")
    except ImportError:
        raise InputError(
            "training needs torch, which is not installed. "
            'Install it with: pip install "aggregation-hub[train]"'
        ) from None


def _checksum(tensors: Mapping[str, FloatArray]) -> int:
    return zlib.crc32(b"".join(tensors[name].tobytes() for name in sorted(tensors)))


def _fits(tensor: FloatArray, shape: tuple[int | None, ...]) -> bool:
    return (
        tensor.ndim == len(shape)
        and all(
            wanted in (None, length) for wanted, length in zip(shape, tensor.shape, strict=True)
        )
        and bool(np.isfinite(tensor).all())
    )
