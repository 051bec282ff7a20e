"""Zip archives, and the limit on what a compressed file may unpack to."""

import gzip
import io
import zipfile

import pytest
from reading import save

pytestmark = pytest.mark.sanitized


def prices(month, first=100):
    return "date,close\n" + "".join(f"2021-{month:02}-{day:02},{first + day}\n" for day in range(1, 21))


def archive(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return content.getvalue()


def closes(found):
    return {market["market"]: market["last_close"] for market in found["markets"]}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_an_archive_reads_as_its_file_does_and_from_a_pipe(evotrade, sample, method):
    name = save(evotrade.folder, archive({"index.csv": sample.read_bytes()}, method), "prices.zip")
    plain = evotrade("inspect", sample, "--bars").stdout
    assert evotrade("inspect", name, "--bars").stdout == plain
    piped = evotrade("inspect", "-", "--bars", input=(evotrade.folder / name).read_bytes(), text=False)
    assert piped.stdout.decode() == plain


def test_an_archive_is_read_as_a_folder(evotrade):
    files = {
        "all/": "",
        "all/A.csv": prices(1),
        "all/日経.csv.gz": gzip.compress(prices(1, 200).encode()),
        "__MACOSX/all/._A.csv": "\0\5",
        "README.txt": "These are closing prices.\n",
        "logo.png": "\x89PNG",
    }
    name = save(evotrade.folder, archive(files), "prices.zip")
    found = evotrade.json("inspect", name)
    assert closes(found) == {"A.csv": 120, "日経.csv.gz": 220}
    assert ["README.txt" in text for text in found["warnings"]] == [True, False] and "logo.png" in found["warnings"][1]
    assert closes(evotrade.json("inspect", name, "--symbols", "日経")) == {"日経.csv.gz": 220}


def test_a_folder_of_monthly_archives_is_joined(evotrade):
    for month in (1, 2, 3):
        save(evotrade.folder, archive({f"X-{month}.csv": prices(month)}), f"months/X-{month}.zip")
    assert evotrade.json("inspect", "months", "--join")["bars"] == 60


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive({"a.csv": prices(1) + "2021-02-30,5\n"}), 'prices.zip/a.csv, line 22: cannot read "2021-02-30"'),
        (archive({"a.csv": prices(1)})[:90], "cannot read the zip archive prices.zip"),
        (flip(archive({"a.csv": prices(1)}, zipfile.ZIP_STORED), 59), "cannot read the zip archive prices.zip"),
        (archive({"a.csv": prices(1), "b.csv": prices(1)}, zipfile.ZIP_STORED)[: 35 + len(prices(1))], "prices.zip"),
        (archive({"notes.pdf": "%PDF"}), "there is no file of bars"),
        (archive({"inner.zip": archive({"a.csv": prices(1)})}), "unzip it"),
        (archive({"folder/": ""}), "holds no file"),
        (archive({"[Content_Types].xml": "<Types/>"}), "save the sheet as CSV"),
    ],
    ids=["bad row", "cut short", "one bit", "cut between files", "no data", "nested", "empty", "workbook"],
)
def test_an_archive_that_cannot_be_read_is_refused_with_its_cause(evotrade, content, message):
    assert message in evotrade("inspect", save(evotrade.folder, content, "prices.zip"), status=1).stderr


def test_nothing_unpacks_past_the_limit(evotrade):
    padding = (" " * 9999 + "\n").encode() * 1000
    gzipped = gzip.compress(prices(1).encode()) + gzip.compress(padding) * 14
    skipped = archive({f"{i}.bin": padding for i in range(14)})
    for name, content in {"a.csv.gz": gzipped, "b.zip": archive({"a.csv.gz": gzipped}), "c.zip": skipped}.items():
        errors = evotrade("inspect", save(evotrade.folder, content, name), status=1).stderr
        assert f"{name} unpacks to more than the limit of 128 MiB" in errors
