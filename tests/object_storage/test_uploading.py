import pytest
import s3fs

from aggregation_hub import RunError
from aggregation_hub.remote import parse_url
from aggregation_hub_adapters.files.staging import put_in_place, staging_folder

pytestmark = pytest.mark.slow


def write(bucket, files, content):
    folder = parse_url(f"{bucket.url}/out")
    with staging_folder(folder) as aside:
        for name in files:
            (aside / name).parent.mkdir(exist_ok=True)
            (aside / name).write_bytes(content)
        put_in_place(aside, folder, dict.fromkeys(name.split("/")[0] for name in files), stale=())


def test_a_table_changes_between_one_file_and_any_number_of_parts(bucket):
    for parts in ([""], ["/part-0", "/part-1"], ["/part-0"], [""]):
        files = [*(f"table.parquet{part}" for part in parts), "run.json"]
        write(bucket, files, b"new")
        assert set(bucket.contents("out")) == set(files)


def test_after_a_failed_copy_each_file_is_whole_and_the_record_is_the_old_one(bucket, monkeypatch):
    write(bucket, files := ["a.csv", "b.csv", "run.json"], b"old")
    store = s3fs.S3FileSystem(use_listings_cache=False)
    cp_file = store.cp_file

    def failing_on_b(origin, target):
        if target.endswith("b.csv"):
            raise OSError("Service Unavailable")
        cp_file(origin, target)

    monkeypatch.setattr(store, "cp_file", failing_on_b)
    with pytest.raises(RunError, match=r"cannot write s3://\w+/out/b\.csv: Service Unavailable"):
        write(bucket, files, b"new")
    assert bucket.contents("out") == {"a.csv": b"new", "b.csv": b"old", "run.json": b"old"}
