"""What a sheet shows, beyond its cells' values, in each kind of workbook. Synthetic data."""

import io
import zipfile

import openpyxl
import pytest
import xlwt

from keenmeans._tables.reading import load_table

ODF = "urn:oasis:names:tc:opendocument:xmlns"
ODS = "application/vnd.oasis.opendocument.spreadsheet"


def xlsx(sheets, percent=(), merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for row, column in percent:
            sheet.cell(row + 1, column + 1).number_format = "0.0%"
        for top, bottom, column in merged:
            sheet.merge_cells(None, top + 1, column + 1, bottom + 1, column + 1)
    book.save(data := io.BytesIO())
    return data.getvalue()


def xls(sheets, percent=(), merged=()):
    book, styles = xlwt.Workbook(), [xlwt.easyxf(), xlwt.easyxf(num_format_str="0.0%")]
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell, styles[(i, j) in percent])
        for top, bottom, column in merged:
            sheet.merge(top, bottom, column, column)
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(sheets, percent=(), merged=()):
    spans = {(top, column): bottom - top + 1 for top, bottom, column in merged}

    def cell(value, place):
        if value is None:
            return "<table:covered-table-cell/>"
        number = "percentage" if place in percent else "float"
        kind = '"string"' if isinstance(value, str) else f'"{number}" office:value="{value}"'
        return (
            f'<table:table-cell table:number-rows-spanned="{spans.get(place, 1)}" '
            f"office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"
        )

    def table(name, rows):
        lines = ("".join(cell(c, (i, j)) for j, c in enumerate(row)) for i, row in enumerate(rows))
        body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        return f'<table:table table:name="{name}">{body}</table:table>'

    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", ODS)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f"{''.join(table(name, rows) for name, rows in sheets.items())}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


each_format = pytest.mark.parametrize("save", [xlsx, xls, ods])
RATES = [["spend", "rate"], [10.5, 0.07], [20, 0.01234], [30, 1], [40, -0.5]]
SHOWN = {(row, 1) for row in range(1, 5)}


@each_format
def test_a_percentage_reads_as_in_the_sheets_csv_export(load, save):
    exported = load("spend,rate\n10.5,7%\n20,1.234%\n30,100%\n40,-50%\n").frame
    assert load(save({"s": RATES}, SHOWN)).frame.equals(exported)
    assert exported["rate"].tolist() == [7, 1.234, 100, -50]


@each_format
def test_version_1_models_still_get_the_stored_fractions(load, save):
    table = load(save({"s": RATES}, SHOWN), percent=False)
    assert table.frame["rate"].tolist() == [0.07, 0.01234, 1, -0.5]


@each_format
def test_a_fraction_that_lost_its_percent_format_keeps_its_columns_scale(load, save):
    table = load(save({"s": RATES}, SHOWN - {(2, 1)}))
    assert table.frame["rate"].tolist() == [7, 1.234, 100, -50]


@each_format
def test_one_amount_with_a_stray_percent_format_keeps_its_columns_scale(load, save):
    table = load(save({"s": RATES}, {(2, 0)}))
    assert table.frame["spend"].tolist() == [10.5, 20, 30, 40]


@each_format
def test_a_merged_label_covers_its_rows_and_a_merged_amount_counts_once(load, save):
    rows = [["who", "item", "total"], ["A1", "tea", 9.5], [None, "mug", None], ["B2", "tea", 4.5]]
    frame = load(save({"s": rows}, merged=[(1, 2, 0), (1, 2, 2)])).frame
    assert frame["who"].tolist() == ["A1", "A1", "B2"]
    assert frame["total"].sum() == 14


@each_format
def test_sheets_that_continue_each_other_are_asked_about_and_joined_by_name(load, save):
    data = save({"2024": [["who", "paid"], ["A", 1]], "2025": [["Paid", "Who"], [2, "B"]]})
    with pytest.raises(ValueError, match="sheet='2024,2025'"):
        load(data)
    joined = load(data, sheet="2024,2025").frame
    assert joined.to_dict("list") == {"who": ["A", "B"], "paid": [1, 2]}
    assert load(data, sheet="2025").frame["Paid"].tolist() == [2]


def test_sheets_with_commas_in_their_names_can_be_joined(load):
    data = xlsx({"May, 2024": [["who", "paid"], ["A", 1]], "May": [["who", "paid"], ["B", 2]]})
    assert load(data, sheet="May, 2024,May").frame["paid"].tolist() == [1, 2]


def test_an_ods_row_repeated_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(io.BytesIO(ods({"s": RATES}))) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    repeated = b'<table:table-row table:number-rows-repeated="900000000">'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as target:
        for name, part in parts.items():
            target.writestr(name, part.replace(b"<table:table-row>", repeated))
    with pytest.raises(ValueError, match="limit"):
        load_table(tmp_path / "a.ods")
