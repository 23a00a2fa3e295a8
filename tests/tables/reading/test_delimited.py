import pytest

from keenmeans._tables.reading import delimited

EXPECTED = {"name": ["Ann", "Bob"], "age": [31, 45], "spend": [10.5, 1200.25]}


@pytest.mark.parametrize(
    "text",
    [
        "name,age,spend\r\nAnn,31,10.5\rBob,45,1200.25",
        "name;age;spend\nAnn;31;10,5\nBob;45;1.200,25\n",
        "name\tage\tspend\nAnn\t31\t10.5\nBob\t45\t1,200.25\n",
        "name | age | spend\n-----+-----+------\nAnn | 31 | 10.5\nBob | 45 | 1200.25\n(2 rows)\n",
        '"name", "age", "spend"\n"Ann", 31, 10.5\n"Bob", 45, "1,200.25"\n',
        " name  age spend\r\n Ann   31 10,5 \r\n Bob   45  1200,25\r\n",
        "Our customers of this year\n# name age spend\nAnn 31 10.5\nBob 45 1200.25\n",
        '"name" "age"  "spend"\n"Ann"  31 10.5\n"Bob" 45 1200.25\n',
        "\ufeffsep=:\nname:age:spend\nAnn:31:10.5\nBob:45:1200.25\n",
        "name,age,spend\nAnn\0,31,10.5\nBob,45,1200.25\n\x1a",
    ],
)
def test_separators_are_found(load, text):
    assert load(text).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("amount\n1,5\n2,25\n", {"amount": [1.5, 2.25]}),
        ("full name\nAnn Lee\nBob Ray\n", {"full name": ["Ann Lee", "Bob Ray"]}),
        ("tags,n\na|b|c,1\nd|e|f,2\n", {"tags": ["a|b|c", "d|e|f"], "n": [1, 2]}),
        (
            "home town  n\nNew York   1\nRome       2\n",
            {"home town": ["New York", "Rome"], "n": [1, 2]},
        ),
        ("1,5;2,5\n3,5;4,5\n", {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}),
        ("Spend, EUR;n\n1,5;2\n3,5;4\n", {"Spend, EUR": [1.5, 3.5], "n": [2, 4]}),
        ('a,n\n"x,\n""y""",1\n5" nail,2\n', {"a": ['x,\n"y"', '5" nail'], "n": [1, 2]}),
        ('a\tn\n"x\t1\ny\t2\n', {"a": ['"x', "y"], "n": [1, 2]}),
    ],
)
def test_marks_inside_cells_do_not_split_them(load, text, expected):
    assert load(text).frame.to_dict("list") == expected


def test_the_separator_can_be_given(load):
    assert load("a~b\n1~2\n", separator="~").frame.to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="separator="):
        load("a~b\n1~2\n", separator="~~")


@pytest.mark.parametrize("later", ["d,4\n", '"d",4\n'])
def test_an_open_quote_never_swallows_rows(load, later):
    with pytest.raises(ValueError, match="line 3 opens a quote"):
        load('a,n\nx,1\n"b,2\nc,3\n' + later)


def test_a_gap_in_spaced_text_is_refused_rather_than_shifted(load):
    with pytest.raises(ValueError, match=r"row 3 .* has 2 fields"):
        load("a b c\n1 5 3\n4 6\n7 8 2\n9 9 9\n")


def test_rows_keep_their_order_across_blocks(load, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    monkeypatch.setattr(delimited, "COUNT_BYTES", 7)
    rows = [f'{n},"x\ny",1/{n % 28 + 1}/2024 8:00{"," * (n % 7 == 0)}\r\n\r\n' for n in range(500)]
    frame = load("n,text,day\r\n" + "".join(rows)).frame
    assert frame["n"].tolist() == list(range(500))
    assert frame["day"].dt.day.tolist() == [n % 28 + 1 for n in range(500)]


def test_one_very_long_row_does_not_inflate_all_the_others(load):
    with pytest.raises(ValueError, match="far shorter"):
        load("a,b\n" + "1,2\n" * 5000 + "," * 10_000 + "\n")
