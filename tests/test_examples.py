import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    plt.switch_backend("agg")
    yield run_example
    plt.close("all")


def test_synthetic_customers_fall_into_five_described_groups(run, tmp_path):
    printed = run("customer_segmentation.py", "--save", tmp_path)
    assert "K = 5 (clear clusters)" in printed
    assert printed.count(" income, ") == 5
    assert "high income, low spending" in printed
    saved = {path.stem for path in tmp_path.glob("*.png")}
    assert saved == {"elbow", "clusters", "silhouettes", "profiles"}


def test_customers_are_read_from_a_given_file(run, tmp_path):
    example = runpy.run_path(str(EXAMPLES / "customer_segmentation.py"))
    example["synthetic_customers"]()[::2].to_csv(tmp_path / "mall.csv")
    printed = run("customer_segmentation.py", tmp_path / "mall.csv", "--save", tmp_path)
    assert printed.startswith("100 customers from")


def test_k_means_misleads_where_the_example_says(run, tmp_path):
    printed = run("where_kmeans_misleads.py", "--save", tmp_path / "cases.png")
    scores = dict(line.split(": ") for line in printed.splitlines())
    matched = {title for title, score in scores.items() if float(score) > 0.95}
    assert len(scores) == 8
    assert matched == {"Right K", "Unequal sizes", "Standardised columns"}
    assert (tmp_path / "cases.png").stat().st_size > 0


def test_territories_are_equal_under_limits(run, tmp_path):
    free, limited = run("territories.py", "--save", tmp_path / "territories.png").splitlines()
    assert str([300] * 8).replace(",", "") in limited and "300 300" not in free
    assert (tmp_path / "territories.png").stat().st_size > 0
