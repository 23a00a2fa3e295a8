"""What the table commands print and write stays the same, unless a change is meant.

After such a change, state it in the changelog and record the fingerprints again:

    python tests/tables/test_fingerprints.py
"""

import contextlib
import hashlib
import io
import json
import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from keenmeans._cli import main

RECORD = Path(__file__).with_name("fingerprints.json")
# In order: later commands use the models of earlier ones. The last seven are refused.
COMMANDS = [
    "segment people.csv",
    "segment people.csv -k 4 --log Age --no-cap Spend --fill Age=30 -o four --json",
    "rfm log.csv --date-order dmy",
    "rfm log.csv --date-order dmy -k 3 --as-of 2024-10-01 -o three --json",
    "apply four people.csv",
    "apply log-segments log.csv --json",
    "outliers people.csv --top 5 -o ranked.csv",
    "outliers people.csv --top 5 --json",
    "segment people.csv",
    "segment people.csv --log Age --no-log Age -o no",
    "segment people.csv --sheet 2 -o no",
    "segment people.csv --decimal , -o no",
    "rfm log.csv -o no",
    "rfm people.csv -o no",
    "apply four people.csv --as-of 2024-10-01 -o no.csv",
]


def write_synthetic_tables():
    random = np.random.RandomState(0)
    kind = random.randint(3, size=120)
    people = {
        "Customer ID": [f"{number:04d}" for number in range(120)],
        "Plan": np.array(["basic", "plus", "=pro"])[kind],
        "Age": np.where(np.arange(120) % 17, random.normal(25 + 20 * kind, 3).round(), np.nan),
        "Spend": random.lognormal(4 + kind, 0.3).round(2),
        "Weight": [f"{value:.3f}" for value in random.normal(70, 5, 120)],
        "Stars": random.randint(1, 6, 120),
    }
    people["Weight"][0] = "70.5"
    pd.DataFrame(people).to_csv("people.csv", index=False, lineterminator="\n")
    order = random.randint(150, size=400)
    log = {
        "Invoice": [f"A{number}" for number in order],
        "Date": [f"{number % 12 + 1:02d}/{number % 11 + 1:02d}/2024" for number in order],
        "Customer": [f"C{number**2 // 400}" if number % 50 else "" for number in order],
        "Quantity": random.randint(-1, 9, 400),
        "Unit price": random.lognormal(2, 0.6, 400).round(2),
    }
    pd.DataFrame(log).to_csv("log.csv", index=False, lineterminator="\n")


def digest(text):
    # NumPy's logarithms differ in their last bits from one processor to another.
    rounded = re.sub(r"\d+\.\d{10,}", lambda number: f"{float(number[0]):.9g}", text)
    return hashlib.sha256(rounded.encode()).hexdigest()[:16]


def fingerprints(folder):
    found = {}
    with contextlib.chdir(folder):
        write_synthetic_tables()
        for number, command in enumerate(COMMANDS, 1):
            printed = io.StringIO()
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                status = main(command.split())
            text = printed.getvalue().replace(f"-segments{os.sep}", "-segments/")
            found[f"{number}. {command}"] = f"exit {status}, {digest(text)}"
        for path in sorted(Path().rglob("*.*")):
            found[path.as_posix()] = digest(path.read_bytes().decode())
    return found


def test_output_and_files_are_as_recorded(tmp_path):
    assert fingerprints(tmp_path) == json.loads(RECORD.read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        RECORD.write_text(json.dumps(fingerprints(scratch), indent=2) + "\n")
