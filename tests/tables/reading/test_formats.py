import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from compression import zstd
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from keenmeans._tables.reading import archive as archives
from keenmeans._tables.reading import grid, read_table


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def rewrite(data, old, new):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return changed.getvalue()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(
            ("Crème brûlée à São Paulo", encoding)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
        ),
        ("Lië Mîgä-Biçtâlü", "utf-8"),
        ("£€", "cp1252"),
        ("北京客户", "gb18030"),
    ],
)
def test_usual_encodings_need_no_option(load, name, encoding):
    assert load(f"city,n\n{name},1\nRome,2\n".encode(encoding)).frame["city"][0] == name


def test_other_encodings_can_be_named(load):
    data = "город,n\nМосква,1\n".encode("cp1251")  # noqa: RUF001
    assert load(data, encoding="cp1251").frame["город"][0] == "Москва"
    for wrong in ("utf-8", "no-such-encoding"):
        with pytest.raises(ValueError, match="encoding="):
            load(data, encoding=wrong)


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp932", ["東京都", "大阪府", "北海道"]),
        ("cp949", ["서울", "부산", "인천"]),
        ("cp950", ["臺北市", "高雄市", "臺中市"]),
        ("cp1253", ["Αθήνα", "Πάτρα", "Λάρισα"]),
        ("cp1254", ["İstanbul", "Muğla", "Eskişehir"]),
    ],
)
def test_legacy_encodings_of_other_scripts_are_detected(load, encoding, cities):
    text = "city,n\n" + "".join(f"{city},{n}\n" for n, city in enumerate(cities * 20))
    assert load(text.encode(encoding)).frame["city"].tolist() == cities * 20


@pytest.mark.parametrize("sign", "£€¥")
@pytest.mark.parametrize("n_rows", [5, 600])
def test_a_currency_sign_is_not_taken_for_a_letter(load, sign, n_rows):
    rows = "".join(f"C{n},2024-01-05,{sign}{n}.25\n" for n in range(n_rows))
    frame = load(f"Customer ID,Order Date,Total\n{rows}".encode("cp1252")).frame
    assert frame["Total"].tolist() == [n + 0.25 for n in range(n_rows)]


@pytest.mark.parametrize("codec", [gzip, zstd, bz2, lzma])
def test_compression_is_told_by_content(load, monkeypatch, codec):
    packed = codec.compress(b"a,b\n" + b"1,2\n" * 1000)
    assert load(packed).frame.sum().to_dict() == {"a": 1000, "b": 2000}
    with pytest.raises(ValueError, match="Cannot read"):
        load(packed[:-9])
    monkeypatch.setattr(grid, "MAX_EXPANDED_BYTES", 1000)
    with pytest.raises(ValueError, match="expands to more than"):
        load(packed)


def test_read_table_gives_utc_and_the_commands_keep_the_shops_clock(load, tmp_path):
    table = load("when,n\n2024-03-25 22:00:00-03:30,1\n")
    assert table.frame["when"][0] == pd.Timestamp("2024-03-25 22:00")
    assert read_table(tmp_path / "table.csv")["when"][0] == pd.Timestamp("2024-03-26 01:30")


def test_expansion_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(grid, "MAX_EXPANDED_BYTES", 1000)
    packed = gzip.compress(b"1,2\n" * 1000)
    # In the second, the recorded size is only that of the last member.
    for data in (packed, packed + gzip.compress(b"1,2\n"), workbook(data=[["a"], [1]])):
        with pytest.raises(ValueError, match="expands to more than"):
            load(data)


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_is_allocated(load):
    data = rewrite(workbook(data=[["a", "b"], [1, 2]]), b'r="B2"', b'r="XFD1048576"')
    with pytest.raises(ValueError, match="stray cells"):
        load(data)


def with_shared_strings(strings, indices):
    """A workbook of one column, whose cells refer to a list of strings as Excel's do."""
    data = workbook(data=[["name"], *([index] for index in indices)])
    changed = io.BytesIO(rewrite(data, b't="n"', b't="s"'))
    with zipfile.ZipFile(changed, "a", zipfile.ZIP_DEFLATED) as archive:
        items = "".join(f"<si><t>{string}</t></si>" for string in strings)
        archive.writestr("xl/sharedStrings.xml", f"<sst>{items}</sst>")
    return changed.getvalue()


@pytest.mark.parametrize("scan_bytes", [100, archives.SCAN_BYTES])
def test_a_shared_string_counts_once_for_each_cell_that_shows_it(load, monkeypatch, scan_bytes):
    monkeypatch.setattr(grid, "MAX_EXPANDED_BYTES", 10**6)
    monkeypatch.setattr(archives, "SCAN_BYTES", scan_bytes)
    strings = ["short", "long" * 5000]
    assert len(load(with_shared_strings(strings, [0] * 100 + [1])).frame) == 101
    with pytest.raises(ValueError, match="expands to more than"):
        load(with_shared_strings(strings, [0] + [1] * 100))


def test_one_huge_shared_string_is_refused(load):
    with pytest.raises(ValueError, match="a cell holds more than"):
        load(with_shared_strings(["x" * (archives.MAX_STRING_BYTES + 1)], [0]))


def test_a_workbook_that_lost_some_bytes_is_called_damaged(load):
    data = workbook(data=[["a"], [1]])
    with pytest.raises(ValueError, match="damaged workbook"):
        load(data[:100] + data[150:])


def test_workbook_cells_keep_their_types(load):
    day = datetime.datetime(2024, 2, 1, 8, 30)
    rows = [
        ["Report"],
        [],
        [None, "id", "rate", "mixed", "when", "member"],
        [None, 17850.0, 1.234, 1.234, day, True],
        [None, "00002", 2.345, "2,5", day.date(), False],
    ]
    table = load(workbook(data=rows))
    assert table.frame.to_dict("list") == {
        "id": ["17850", "00002"],
        "rate": [1.234, 2.345],
        "mixed": [1.234, 2.5],
        "when": [day, pd.Timestamp("2024-02-01")],
        "member": ["TRUE", "FALSE"],
    }


def test_the_sheet_with_the_table_is_found_or_named(load):
    data = workbook(notes=[["Read me"]], first=[["a"], [1], [2]], second=[["b"], [3]])
    table = load(data)
    assert list(table.frame) == ["a"] and "--sheet" in table.notes[0]
    for sheet in ("Second", 3, "3"):
        assert list(load(data, sheet=sheet).frame) == ["b"]
    with pytest.raises(ValueError, match="'notes', 'first', 'second'"):
        load(data, sheet="third")


def test_parquet_columns_keep_their_values(tmp_path):
    day = datetime.datetime(2024, 2, 1, 8, 30)
    columns = {
        "customer_id": [17850.0, None],
        "rate": [1.234, 2.345],
        "third": [1 / 3, 1e-30],
        "price": [Decimal("1.200"), Decimal("3.500")],
        "when": pa.array([day, day], pa.timestamp("ns", "Asia/Tokyo")),
        "kind": pa.array(["x", "y"]).dictionary_encode(),
        "tags": [[1], []],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").fillna({"customer_id": ""}).to_dict("list") == {
        **columns,
        "customer_id": ["17850", ""],
        "price": [1.2, 3.5],
        "when": [day, day],
        "kind": ["x", "y"],
        "tags": ["[1]", "[]"],
    }


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(b"a,b\n1,2\n" * 50)[:-12],
        workbook(data=[["a"], [1]])[:-40],
        b"PAR1\0\0\0",
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]',
    ],
    ids=["gzip", "workbook", "parquet", "image", "json"],
)
def test_what_is_not_a_table_is_refused_in_one_line(load, data):
    with pytest.raises(ValueError, match=r"\ACannot read 'table.csv': .*\Z"):
        load(data)


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "none.csv")
