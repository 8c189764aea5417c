import json
from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub import aggregate


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Exports labels on which three workers agree, given by item. The files go to out/export."""
    monkeypatch.chdir(tmp_path)

    def export(formats, labels, kind, items=None, **options):
        rows = [
            (item, worker, label if isinstance(label, str) else json.dumps(label))
            for item, label in labels.items()
            for worker in ("w1", "w2", "w3")
        ]
        return aggregate(
            pd.DataFrame(rows, columns=["item", "worker", "label"]),
            kind=kind,
            method="majority",
            items=items and pd.DataFrame.from_dict(items, "index").reset_index(names="item"),
            out="out",
            export=formats,
            export_options=options,
        )

    return export


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    """Hugging Face's loader, kept from the network and from the user's cache."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)

    def load(*arguments, **options):
        return datasets.load_dataset(*arguments, cache_dir=str(tmp_path / "cache"), **options)

    return load


@pytest.fixture
def exports():
    """The folder of real exports from Label Studio."""
    return Path(__file__).parents[2] / "data" / "label_studio"
