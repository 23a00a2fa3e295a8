import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from keenmeans._cli import main
from keenmeans._tables.messages import Option

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "synthetic_customers.py"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    EXAMPLE["synthetic_customers"](300).to_csv("shop.csv", index=False)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(arguments)
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main(arguments) != 0
        out, err = capsys.readouterr()
        assert (out, err.count("\n")) == ("", 1)
        return err

    return refusal


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_segment_needs_no_options_and_keeps_cells_as_typed(run):
    out = run("segment", "shop.csv")
    assert all(column in out for column in as_text("shop.csv"))
    assert "4 segments" in out
    written = sorted(path.name for path in Path("shop-segments").iterdir())
    assert written == ["model.json", "report.html", "segments.csv"]
    rows = as_text("shop-segments/segments.csv")
    assert rows.drop(columns=["segment", "segment_name", "runner_up", "margin"]).equals(
        as_text("shop.csv")
    )


def test_options_reach_the_fit_and_apply_repeats_its_labels(run):
    options = ["--k", "3", "--columns", "Age,Income", "--columns", "Visits", "--fill", "Income=9"]
    facts = run("segment", "shop.csv", *options, "--log", "Age", "--out", "a/b", "--json")
    assert (facts["rows"], facts["k"], sum(facts["sizes"])) == (300, 3, 300)
    age, income, _ = json.loads(Path("a/b/model.json").read_text())["measures"]
    assert age["log_unit"] > 0
    assert income["fill"] == 9
    assert run("apply", "a/b/model.json", "shop.csv", "--json")["sizes"] == facts["sizes"]
    assert Path("shop-labelled.csv").read_bytes() == Path("a/b/segments.csv").read_bytes()


def test_a_month_follows_another(run, refusal):
    run("segment", "shop.csv", "--max-size", "30%", "--include", "Region", "-o", "one")
    options = ["--previous", "one", "--outcome", "Channel=Online"]
    out = run("segment", "shop.csv", *options, "--format", "xlsx", "-o", "two")
    assert "95% interval" in out
    assert "another number than the earlier model" in out
    rows = pd.read_excel("two/segments.xlsx", engine="openpyxl")
    assert list(rows)[-3:] == ["runner_up", "margin", "previous_segment"]
    assert rows["segment"].value_counts().max() <= 90
    assert "input" in refusal("segment", "shop.csv", *options, "-o", "one", "--force")
    assert "--min-size 75 or less" in refusal("segment", "shop.csv", "-k", "4", "--min-size", "76")
    run("apply", "two", "shop.csv", "-o", "new.xlsx")
    assert "margin" in pd.read_excel("new.xlsx", engine="openpyxl")


def test_results_need_force_and_the_input_is_never_replaced(run, refusal):
    run("segment", "shop.csv", "--k", "2", "--out", "o")
    before = Path("o/segments.csv").read_bytes()
    assert "--force" in refusal("segment", "shop.csv", "--out", "o")
    assert "is the input" in refusal("segment", "o/segments.csv", "--out", "o", "--force")
    assert "is the input" in refusal("apply", "o", "shop.csv", "--out", "o/model.json", "--force")
    assert Path("o/segments.csv").read_bytes() == before
    run("segment", "shop.csv", "--k", "3", "--out", "o", "--force")
    assert Path("o/segments.csv").read_bytes() != before


def test_an_ambiguous_column_stops_only_the_job_that_needs_it(run, refusal):
    lines = [f"{i % 30:03d}\t{i % 12 + 1:02d}/{i % 7 + 1:02d}/2024\t{i * i}.5" for i in range(90)]
    Path("log.tsv").write_text("\n".join(["customer\tdate\tamount", *lines]))
    assert run("segment", "log.tsv", "--json", "--out", "s")["rows"] == 90
    assert "--date-order" in refusal("rfm", "log.tsv")
    out = run("rfm", "log.tsv", "--date-order", "dmy")
    assert "sum of amount" in out
    assert "Revenue" in out
    rows = as_text("log-segments/segments.csv")
    assert {"customer", "recency", "frequency", "monetary", "segment"} <= set(rows)
    assert rows["customer"][1] == "001"


def test_an_ambiguous_measure_stops_segment(run, refusal):
    lines = [f"{20 + i % 37}\t{i % 9 + 1},{100 + 7 * i}" for i in range(60)]
    Path("t.tsv").write_text("\n".join(["age\tspend", *lines]))
    assert "--decimal" in refusal("segment", "t.tsv")
    assert run("segment", "t.tsv", "--ignore", "spend", "--json")["rows"] == 60


def test_outliers_prints_the_odd_row_and_can_write_them_all(run):
    rows = as_text("shop.csv")
    rows.loc[6, "Age"] = "420"
    rows.to_csv("shop.csv", index=False)
    out = run("outliers", "shop.csv", "--top", "1", "--out", "ranked.csv")
    assert "0000007" in out
    assert "Age 420" in out
    assert as_text("ranked.csv")["Customer ID"][0] == "0000007"
    assert len(run("outliers", "shop.csv", "--json")["outliers"]) == 20


def test_quantize_writes_a_palette_png_and_reports_its_true_psnr(run, refusal):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 40, 3), dtype=np.uint8)
    Image.fromarray(pixels).save("noise.png")
    out = run("quantize", "noise.png", "--colors", "8", "-o", "out.png")
    with Image.open("out.png") as image:
        assert (image.format, image.mode, len(image.getcolors())) == ("PNG", "P", 8)
        error = np.mean((np.asarray(image.convert("RGB"), dtype=float) - pixels) ** 2)
    assert f"PSNR {10 * np.log10(255**2 / error):.2f} dB" in out
    assert f"{Path('out.png').stat().st_size:,} bytes" in out
    assert run("quantize", "out.png", "--json")["psnr"] is None
    assert "is the input" in refusal("quantize", "out.png", "-o", "out.png", "--force")


def test_a_header_cannot_send_codes_to_the_terminal(run):
    as_text("shop.csv").rename(columns={"Age": "A\x1b[2Jge"}).to_csv("shop.csv", index=False)
    assert "\x1b" not in run("segment", "shop.csv", "--k", "2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("segment absent.csv", "absent.csv"),
        ("segment", "FILE"),
        ("segment shop.csv other.csv", "other.csv"),
        ("segment shop.csv --k many", "--k"),
        ("segment shop.csv --k 500", "from 1 to 100"),
        ("segment shop.csv --colour", "--colour"),
        ("segment shop.csv --columns Agee", "'Age'"),
        ("segment shop.csv --fill Age", "COLUMN=NUMBER"),
        ("segment shop.csv --fill 5", "COLUMN=NUMBER"),
        ("segment shop.csv other.csv", "reads one file"),
        ("segment shop.csv --log Age --ignore Visits Income", "join columns with commas"),
        ("segment shop.csv --out shop.csv", "not a folder"),
        ("segment shop.csv --encoding nonsense", "nonsense"),
        ("rfm shop.csv", "--"),
        ("apply shop.csv shop.csv", "not a usable keenmeans model"),
        ("quantize shop.csv", "not an image"),
        ("quantize shop.csv -o out.jpg", ".png"),
        ("cluster shop.csv", "cluster"),
    ],
)
def test_a_user_s_error_is_one_line_and_writes_nothing(refusal, arguments, cause):
    assert cause in refusal(*arguments.split())
    assert [path.name for path in Path().iterdir()] == ["shop.csv"]


def test_a_terminal_is_shown_progress(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["outliers", "shop.csv"]) == 0
    assert "Scoring" in capsys.readouterr().err


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "keenmeans", "segment", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--columns" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "sklearn", "rich", "jinja2"}


def test_columns_can_be_separated_by_spaces(run):
    facts = run("segment", "shop.csv", "--columns", "Age", "Visits", "--k", "2", "--json")
    assert [c["name"] for c in facts["columns"] if c["role"] == "measure"] == ["Age", "Visits"]


def test_every_option_that_a_refusal_can_name_is_a_flag(run):
    flags = (
        "".join(run(job, "--help") for job in ("segment", "rfm", "apply")).replace(",", " ").split()
    )
    assert all(f"--{option.replace('_', '-')}" in flags for option in Option)


@pytest.mark.parametrize("library", ["typer", "pandas", "rich"])
def test_a_missing_library_is_one_line(library):
    code = f"import sys; sys.modules[{library!r}] = None; import keenmeans._cli as c; c.main()"
    command = [sys.executable, "-c", code, "outliers", "shop.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.count("\n") == 1
    assert "keenmeans[app]" in done.stderr


def test_the_printed_option_settles_a_doubt_and_the_money_reconciles(run, refusal):
    states = ["it's sent", "it's sent", "held; $(x)"]
    lines = [f"C{i % 31},2024-03-{i % 28 + 1:02},{10 + i},{states[i % 3]}" for i in range(90)]
    Path("log.csv").write_text("\n".join(["customer,date,amount,Order status", *lines]))
    option = shlex.split(re.search("as in (.*), or give", refusal("rfm", "log.csv"))[1])
    assert option == ["--only", "Order status=it's sent"]
    out = run("rfm", "log.csv", *option)
    for text in (out, Path("log-segments/report.html").read_text()):
        assert all(amount in text for amount in ("4,905.00", "-1,665.00", "3,240.00"))
    money = run("apply", "log-segments", "log.csv", "--json")["revenue"]
    assert (money["total"], money["left_out"][0]["amount"], money["segmented"]) == (
        4905,
        1665,
        3240,
    )


def test_outliers_keep_their_row_numbers_under_a_filter(run):
    rows = as_text("shop.csv")
    rows.loc[6, "Age"] = "420"
    rows.to_csv("shop.csv", index=False)
    facts = run("outliers", "shop.csv", "--exclude", "Customer ID=0000001,0000002", "--json")
    assert (facts["rows"], facts["outliers"][0]["row"]) == (298, 7)
