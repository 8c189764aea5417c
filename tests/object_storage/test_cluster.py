"""A cluster gives one machine's result, from text files in a bucket to files in a bucket."""

import io

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import aggregation_hub

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(store):
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, memory_limit=0, **options) as cluster:
        yield cluster.scheduler_address


def crowd(seed):
    """Workers answer some items twice, so the order of the rows and of the files counts."""
    item, worker, label = np.random.default_rng(seed).integers(0, [150, 9, 3], (700, 3)).T
    text = [f'Line one,\n"line" {number}' for number in item]
    return pd.DataFrame({"item": item, "worker": worker, "label": label, "text": text})


def run(bucket, out, **keys):
    reading = {"paths": f"{bucket.url}/in", "gold": f"{bucket.url}/gold.csv"}
    sink = {"use": "files", "with": {"folder": f"{bucket.url}/{out}", "format": "parquet"}}
    spec = {"source": {"use": "files", "with": reading}, "chain": ["majority"], "sinks": [sink]}
    result = aggregation_hub.run(spec | keys)
    files = sorted(bucket.contents(out).items())
    parts = [io.BytesIO(content) for name, content in files if name.startswith("consensus")]
    return result, pd.concat(map(pd.read_parquet, parts), ignore_index=True)


def test_csv_and_json_lines_in_pieces_give_one_machines_result(bucket, address, monkeypatch):
    monkeypatch.setattr("aggregation_hub_adapters.files.partitions.PIECE_BYTES", 9_000)
    bucket.put("in/a.csv", crowd(0).to_csv(index=False))
    bucket.put("in/b.jsonl", crowd(1)[:400].to_json(orient="records", lines=True))
    bucket.put("in/c.csv", crowd(2)[:20].to_csv(index=False))
    bucket.put("gold.csv", "item,label\n1,2\n")

    here, expected = run(bucket, "here")
    there, written = run(bucket, "there", executor={"use": "dask", "with": {"address": address}})

    assert "3 files in 7 pieces" in there.dataset.description
    assert there.record["dropped"] == here.record["dropped"] != {}
    pd.testing.assert_frame_equal(written, expected)
