import gzip
import io
import json
import os
import socket
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import s3fs

import aggregation_hub
from aggregation_hub import InputError, RunError

pytestmark = pytest.mark.slow

ANSWERS = """\
item,worker,label
1,ana,cat
1,ben,cat
2,ana,dog
2,ben,dog
3,ana,cat
3,ben,dog
"""


@pytest.fixture
def spec(bucket, tmp_path):
    """Writes a spec that reads and writes the bucket, with any further lines."""
    bucket.put("answers.csv", ANSWERS)

    def write(*more, source="", sink="files"):
        lines = [
            f"source: {{use: files, with: {{paths: ['{bucket.url}/answers.csv']{source}}}}}",
            "chain: [majority]",
            f"sinks: [{{use: {sink}, with: {{folder: '{bucket.url}/out'}}}}]",
        ]
        (tmp_path / "hub.yaml").write_text("\n".join([*lines, *more]), "utf-8")
        return tmp_path / "hub.yaml"

    return write


def labels(bucket):
    return bucket.table("out/consensus.csv")["label"].tolist()


def decide(bucket, label):
    queue = bucket.table("out/review.csv")
    bucket.put(
        "out/review.csv", queue[queue["item"] == 3].assign(decision=label).to_csv(index=False)
    )


def test_a_bucket_gets_the_files_that_a_folder_gets(hub, bucket, tmp_path):
    tables = {"answers": ANSWERS, "gold": "item,label\n3,dog\n", "items": "item,text\n1,Miaow\n"}
    for name, text in tables.items():
        bucket.put(f"{name}.csv", text)
        (tmp_path / f"{name}.csv").write_text(text, "utf-8")
    for place in (bucket.url, "."):
        flags = ["--gold", f"{place}/gold.csv", "--items", f"{place}/items.csv"]
        flags += ["--method", "majority", "--export", "jsonl"]
        hub("aggregate", f"{place}/answers.csv", "--out", f"{place}/out", *flags)
    remote, files = bucket.contents("out"), filter(Path.is_file, Path("out").rglob("*"))
    local = {file.relative_to("out").as_posix(): file.read_bytes() for file in files}
    assert remote.keys() == local.keys() >= {"report.html", "run.json", "export/README.md"}
    for name in remote:
        assert not name.endswith((".csv", ".jsonl")) or remote[name] == local[name]
    assert labels(bucket) == ["cat", "dog", "dog"]
    assert b"Miaow" in remote["consensus.csv"]


def test_a_prefix_is_read_in_every_format_but_for_the_output_below_it(bucket):
    def answer(worker):
        return pd.DataFrame({"item": ["a"], "worker": worker, "label": "cat"})

    bucket.put("in/day=1/part [1].parquet", answer("ana").to_parquet())
    bucket.put("in/b.jsonl", answer("ben").to_json(orient="records", lines=True))
    bucket.put("in/c.csv.gz", gzip.compress(answer("cy").to_csv(index=False).encode()))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("d.csv", answer("di").to_csv(index=False))
    bucket.put("d.zip", packed.getvalue())
    source = {"use": "files", "with": {"paths": [f"{bucket.url}/in/", f"{bucket.url}/d.zip"]}}
    for format in ("csv", "parquet"):
        sink = {"use": "files", "with": {"folder": f"{bucket.url}/in/out", "format": format}}
        result = aggregation_hub.run({"source": source, "chain": ["majority"], "sinks": [sink]})
        assert sorted(result.workers["worker"]) == ["ana", "ben", "cy", "di"]
    assert {Path(name).suffix for name in bucket.contents("in/out")} == {".parquet", ".json"}


def test_a_run_is_idle_until_an_input_a_decision_or_an_output_changes(hub, bucket, spec):
    path = spec(f"review: {{decisions: '{bucket.url}/out/review.csv'}}")

    def is_idle():
        return "Nothing to write" in hub("run", path).output

    assert not is_idle()
    decide(bucket, "dog")
    assert not is_idle()
    assert bucket.table("out/consensus.csv")["item_status"].tolist()[2] == "decided"
    hub("run", path)  # The run before rewrote the decisions, which are an input too.
    assert is_idle()
    bucket.put("answers.csv", ANSWERS.replace("cat", "cow"))
    assert not is_idle()
    bucket.store.rm_file(f"{bucket.url}/out/consensus.csv")
    assert not is_idle()
    assert labels(bucket) == ["cow", "dog", "dog"]


def test_a_decision_survives_a_run_that_does_not_use_it_or_cannot_see_it(
    hub, bucket, spec, monkeypatch, environment
):
    hub("run", path := spec())
    decide(bucket, "dog")
    assert "1 decision that this run did not use" in hub("run", path).output
    assert "dog" in bucket.table("out/review.csv")["decision"].tolist()

    info, before = s3fs.S3FileSystem._info, bucket.contents("out")

    async def hiding_the_queue(self, path, *args, **options):
        if path.endswith("review.csv") and self is not bucket.store:
            raise PermissionError("Access Denied")
        return await info(self, path, *args, **options)

    monkeypatch.setattr(s3fs.S3FileSystem, "_info", hiding_the_queue)
    environment()
    with pytest.raises(RunError, match=r"review\.csv: Access Denied"):
        aggregation_hub.run(path)
    assert bucket.contents("out") == before


@pytest.mark.parametrize(("sink", "failing"), [("files", "workers.csv"), ("export", "README.md")])
def test_a_failed_upload_leaves_the_earlier_output(hub, bucket, spec, monkeypatch, sink, failing):
    hub("run", path := spec(sink=sink))
    before = bucket.contents("out")
    bucket.put("answers.csv", ANSWERS.replace("cat", "lion"))
    store = s3fs.S3FileSystem(use_listings_cache=False)
    put_file = store.put_file

    def running_out_of_room(file, url):
        if url.endswith(failing):
            raise OSError("The quota is used up")
        put_file(file, url)

    with monkeypatch.context() as patch:
        patch.setattr(store, "put_file", running_out_of_room)
        assert "quota is used up" in hub("run", path, status=1).output
    assert bucket.contents("out") == before
    hub("run", path)
    assert b"lion" in b"".join(bucket.contents("out").values())


def test_an_input_is_not_overwritten(hub, bucket):
    bucket.put("consensus.csv", ANSWERS)
    url = f"{bucket.url}/consensus.csv"
    sinks = [{"use": "files", "with": {"folder": bucket.url}}]
    with pytest.raises(RunError, match="is an input"):
        aggregation_hub.run({"source": {"use": "files", "with": {"paths": url}}, "sinks": sinks})
    assert list(bucket.table("consensus.csv")) == ["item", "worker", "label"]


def test_a_missing_object_or_bucket_is_named(hub, bucket, spec):
    shown = hub("inspect", f"{bucket.url}/absent.csv", status=2).output
    assert f"{bucket.url}/absent.csv: cannot read it: No such object or bucket" in shown
    path = spec()
    assert f"Results go to {bucket.url}/out" in hub("check", path).output
    path.write_text(
        path.read_text("utf-8").replace(f"{bucket.url}/out", "s3://absent/out"), "utf-8"
    )
    assert "cannot write to s3://absent/out" in hub("check", path, status=2).output


def test_init_drafts_a_spec_for_a_url(hub, bucket, tmp_path):
    bucket.put("answers.csv", ANSWERS)
    hub("init", f"{bucket.url}/answers.csv")
    assert f'paths: ["{bucket.url}/answers.csv"]' in (tmp_path / "hub.yaml").read_text("utf-8")


def test_no_credential_is_shown_or_stored(hub, bucket, spec, environment, tmp_path):
    secrets = [os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"], "hunter2"]
    shown = [hub("run", path := spec(sink="report")).output]

    def fails(error_type):
        with pytest.raises(error_type) as caught:
            aggregation_hub.run(path)
        shown.append("".join(traceback.format_exception(caught.value)))

    environment(AWS_SECRET_ACCESS_KEY="hunter2")
    fails(RunError)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        endpoint = f"http://me:hunter2@127.0.0.1:{unanswered.getsockname()[1]}"
        environment(AWS_ENDPOINT_URL=endpoint, AWS_SECRET_ACCESS_KEY=secrets[1])
        fails(RunError)
    spec(source=f", gold: 's3://me:{secrets[2]}@bucket/gold.csv'")
    fails(InputError)

    shown.append(history := hub("history", path, "--json").output)
    assert [run["status"] for run in json.loads(history)].count("failed") == 3
    stored = [
        file.read_bytes() for file in (tmp_path / ".aggregation-hub").rglob("*.*") if file.is_file()
    ]
    everything = b"".join([*map(str.encode, shown), *stored, *bucket.contents("out").values()])
    assert not [secret for secret in secrets if secret.encode() in everything]


def test_a_local_run_does_not_import_fsspec(tmp_path):
    (tmp_path / "answers.csv").write_text(ANSWERS, "utf-8")
    program = (
        "import sys, aggregation_hub as hub;"
        "hub.aggregate('answers.csv', method='majority', out='out', export='jsonl');"
        "assert 'fsspec' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
