"""Input past a limit is refused by a process that may use little memory and little time."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

HEADER = "item,worker,label\n"
REFUSALS = {
    "aggregate cell.csv": "a cell is over the limit",
    "aggregate cell.jsonl": "a cell is over the limit",
    "aggregate columns.csv": "and the limit is 20,000",
    "aggregate gaps.csv": "more empty cells than the limit",
    "aggregate far.xlsx": "more empty cells than the limit",
    "aggregate repeated.xlsx": "more text than the limit",
    "aggregate repeated.json": "more text than the limit",
    "aggregate deep.json": "nested deeper than the limit",
    "aggregate just_too_deep.json": "nested deeper than the limit",
    "aggregate bomb.csv.gz": "expands to more than the limit",
    "aggregate bomb.json.gz": "expands to more than the limit",
    "aggregate bomb.xlsx": "expands to more than the limit",
    "aggregate bomb.zip": "expands to more than the limit",
    "aggregate deep.xml": "nested deeper than the limit",
    "aggregate entities.xml": "may not declare a DTD or entities",
    "aggregate mask.xml": "and the limit is 100,000,000",
    "aggregate repeated.csv": "more text than the limit",
    "aggregate prodigy.jsonl": "nested deeper than the limit",
    "aggregate argilla.json": "more text than the limit",
    "aggregate bomb.parquet": "expands to more than the limit",
    "aggregate export.json --config entities.xml": "may not declare a DTD or XML entities",
    "run aliases.yaml": "the spec and its aliases hold over",
}
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from click.testing import CliRunner
from aggregation_hub.cli import main
for command in sys.argv[1:]:
    result = CliRunner().invoke(main, command.split() + ["--out", "o"] * ("run" not in command))
    print(json.dumps([command, [result.exit_code, result.output]]), flush=True)
"""


def write_oversized_files(folder):
    laughs = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
    aliases = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))
    texts = {
        "cell.csv": f"{HEADER}1,a,{'x' * 10_000_001}\n",
        "cell.jsonl": json.dumps({"item": 1, "worker": 1, "label": "x" * 10_000_001}),
        "columns.csv": "a," * 100_000,
        "gaps.csv": ",".join(map(str, range(10_000))) + "\n1" * 100_000,
        "repeated.json": json.dumps([{"text": "x" * 10**6, "votes": [{"worker": 1}] * 10**4}]),
        "deep.json": "[" * 5_000_000,
        "just_too_deep.json": '{"a":' * 101 + "1" + "}" * 101,
        "deep.xml": "<annotations>" * 1_000_000,
        "mask.xml": '<annotations><image name="a" width="99999" height="99999"><mask/></image>'
        "</annotations>",
        "repeated.csv": f"text,workers,labels\n{'x' * 10**6},{'a|' * 10**4}a,{'b|' * 10**4}b\n",
        "prodigy.jsonl": '{"_input_hash": 1, "answer": "accept", "a":' * 101 + "1" + "}" * 101,
        "argilla.json": json.dumps(
            [{"fields": {"t": "x" * 10**6}, "responses": {"q": [{"value": "a"}] * 10**4}}]
        ),
        "export.json": '[{"id": 1, "data": {}, "annotations": []}]',
        "entities.xml": f'<!DOCTYPE View [<!ENTITY a0 "ha">{laughs}]><View>&a9;</View>',
        "aliases.yaml": "a0: &a0 x\n" + "".join(aliases),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    for name in ("bomb.csv.gz", "bomb.json.gz"):
        (folder / name).write_bytes(gzip.compress(b" " * 10_000_000) * 500)
    with zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 101_000_000)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b" " * 101_000_000)
    with zipfile.ZipFile(folder / "repeated.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 10**6}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 10**4)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(folder / "far.xlsx")
    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, "int32"), ["x" * 100_000])
    parquet.write_table(pa.table({"label": repeated}), folder / "bomb.parquet", store_schema=False)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    write_oversized_files(folder := tmp_path_factory.mktemp("limits"))
    command = [sys.executable, "-c", CAPPED, *REFUSALS]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.slow
@pytest.mark.parametrize("command", REFUSALS)
def test_input_past_a_limit_is_refused_within_a_gigabyte(outcomes, command):
    status, output = outcomes[command]
    assert status == 2
    assert REFUSALS[command] in output
