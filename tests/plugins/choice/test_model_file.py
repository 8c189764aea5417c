import pickle
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save

from aggregation_hub import InputError
from aggregation_hub_plugins.choice import model_file
from aggregation_hub_plugins.choice.model_file import ModelFormat

FORMAT = ModelFormat("toy", 2, {"weight": (2, None)})
TENSORS = {"weight": np.arange(6.0).reshape(2, 3)}
SOUND = FORMAT.write(TENSORS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_this_or_an_earlier_version_opens(path, version):
    path.write_bytes(replace(FORMAT, version=version).write(TENSORS))
    assert FORMAT.read(path)["weight"].tolist() == TENSORS["weight"].tolist()


FAULTS = {
    "empty": (b"", "damaged"),
    "cut short": (SOUND[:-5], "damaged"),
    "one bit flipped": (SOUND[:-1] + bytes([SOUND[-1] ^ 1]), "damaged"),
    "a pickle": (pickle.dumps(TENSORS), "not a model file"),
    "another shape": (FORMAT.write({"weight": np.ones((3, 3))}), "damaged"),
    "not a number": (FORMAT.write({"weight": np.full((2, 3), np.nan)}), "damaged"),
    "another program's": (save(TENSORS), "not Aggregation Hub's"),
    "another method's": (replace(FORMAT, method="other").write(TENSORS), 'is for "other"'),
    "a later version": (replace(FORMAT, version=3).write(TENSORS), "version 3.*Upgrade"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_file_that_cannot_serve_is_named_with_the_reason(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"model.safetensors: .*{message}"):
        FORMAT.read(path)


def test_a_missing_or_huge_file_is_refused(path, monkeypatch):
    with pytest.raises(InputError, match="no such model file"):
        FORMAT.read(path)
    path.write_bytes(SOUND)
    monkeypatch.setattr(model_file, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most 10 bytes"):
        FORMAT.read(path)
