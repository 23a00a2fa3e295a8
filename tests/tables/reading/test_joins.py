"""Exports joined end to end, and quotes that would swallow records. Synthetic data."""

import pytest

FIRST = "Kund,Netto,Moms\n" + "".join(f"K{n},{100 + n}.5,{n}.25\n" for n in range(30))


@pytest.mark.parametrize(
    "later",
    [
        "Kund,Netto,Moms\nK99,7.5,1.25\n",
        "KUND,NETTO,MOMS\nK99,7.5,1.25\n",
        '\ufeff"Kund","Netto","Moms"\n"K99","7.5","1.25"\n',
        "Kund,Moms,Netto\nK99,1.25,7.5\n",
        "moms,netto,kund\n1.25,7.5,K99\n",
        "\nKund,Moms,Netto\nK99,1.25,7.5\n",
        "Moms,Kund,Netto\n1.25,K98,7.5\nNetto,Moms,Kund\n7.5,1.25,K99\n",
    ],
)
def test_a_later_header_is_no_record_and_its_columns_are_matched_by_name(load, later):
    frame = load(FIRST + later).frame
    assert frame.iloc[-1].tolist() == ["K99", 7.5, 1.25]
    assert len(frame) == 30 + later.count("7.5")


@pytest.mark.parametrize(
    "later",
    [
        "Kund,Rabatt,Netto,Moms\nK99,2.5,7.5,1.25\n",
        "Kund,Moms\nK99,1.25\n",
        "Customer,Tax,Net\nK99,1.25,7.5\n",
        "Kund;Netto;Moms\nK99;7.5;1.25\n",
    ],
)
def test_a_later_header_with_other_columns_is_refused(load, later):
    with pytest.raises(ValueError, match="row 32"):
        load(FIRST + later)


@pytest.mark.parametrize("top", ["Report for {}\n\n", "Report\nYear:,{}\n", "sep=,\n"])
def test_the_titles_of_a_later_export_are_no_records(load, top):
    frame = load(top.format(2024) + FIRST + top.format(2025) + FIRST).frame
    assert frame["Kund"].tolist() == [f"K{n}" for n in range(30)] * 2


def test_a_record_with_a_blank_above_a_repeated_header_is_no_title(load):
    assert len(load(f"Year:,2024\n{FIRST}K77,7.5,\n{FIRST}").frame) == 61


@pytest.mark.parametrize("record", ["Ann,unknown,unknown", "Ann,n/a,-", "K7,none yet,pending"])
def test_a_record_without_values_is_no_header(load, record):
    assert len(load(f"{FIRST}{record}\nK99,7.5,1.25\n").frame) == 32


def lines(separator, products):
    rows = [("id", "product", "spend")]
    rows += [(str(n), products.get(n, "pen"), f"{20 + n}.50") for n in range(40)]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("products", [{3: '"Best pen', 30: 'ruler 12"'}, {11: '"', 12: '"'}])
def test_two_stray_quotes_lose_no_records(load, products):
    assert len(load(lines("\t", products)).frame) == 40
    for separator in ",;":
        with pytest.raises(ValueError, match="quote"):
            load(lines(separator, products))


@pytest.mark.parametrize("cell", ["12 High St, Leeds\nLS1, UK", "a\nb\nc", "red, 2\nblue, 3"])
def test_a_cell_of_several_lines_stays_one_cell(load, cell):
    frame = load(lines(",", {5: f'"{cell}"'})).frame
    assert (len(frame), frame["product"][5]) == (40, cell)
