import numpy as np
import pandas as pd
import pytest

import keenmeans
from keenmeans._tables.preparing.measures import measure_table
from keenmeans._tables.preparing.treatment import scale_all


@pytest.fixture
def people():
    """Synthetic: 300 customers, of whom three have a town to themselves."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Spend": random.normal(100, 10, 300),
            "Plan": random.choice(["Basic", "Plus"], 300),
            "Town": ["Ayr", "Bath", "Cork", *random.choice(["Derby", "Ely", "Other"], 297)],
            "Joined": pd.date_range("2024-01-01", periods=300),
        }
    )


def coordinates(table, **options):
    data = measure_table(table, options)
    return data, scale_all(data.measures, data.values)


@pytest.mark.parametrize("name", ["Plan", "Town"])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_category_weighs_as_much_as_one_measure(people, name, dtype):
    people.loc[200:230, name] = None
    _, X = coordinates(people.astype({name: dtype}), columns=[name])
    assert X.var(axis=0).sum() == pytest.approx(1)


def test_rare_levels_are_pooled_and_case_is_forgiven(people):
    people.loc[3:9, "Town"] = "ELY"
    data, _ = coordinates(people, columns="Town")
    assert {m.level for m in data.measures} == {"Derby", "Ely", "Other", "other (rare)"}
    assert np.flatnonzero(data.values[-1]).tolist() == [0, 1, 2]


def test_categories_and_dates_count_only_when_named(people):
    assert [m.name for m in coordinates(people)[0].measures] == ["Spend"]


def test_a_saved_model_labels_as_the_fit_did(people, tmp_path):
    result = keenmeans.segment(people, k=4, include=["Plan", "Town", "Joined"])
    result.save(tmp_path / "fit")
    people.to_csv(tmp_path / "people.csv", index=False)
    model = keenmeans.load_model(tmp_path / "fit")
    assert (model.predict(tmp_path / "people.csv") == result.labels).all()
    assert (model.predict(people[:1]) == result.labels[:1]).all()


def test_a_new_level_joins_the_rare_ones_or_favours_no_segment(people):
    model = keenmeans.segment(people, k=2, columns=["Plan", "Town"]).model
    _, X = model.place(pd.DataFrame({"Plan": ["Gold", None], "Town": ["York", "Ayr"]}))
    assert (X[0] == X[1]).all() and not X[:, :2].any()
    with pytest.raises(ValueError, match=r"'Plan' has levels.*'Gold'.*allow_mismatch"):
        model.predict(people.assign(Plan="Gold"))


def test_a_date_is_the_days_before_a_stated_day(people):
    people.loc[0, "Joined"] = pd.Timestamp("1900-01-01")
    data, _ = coordinates(people, columns="Joined", as_of="2025-01-01")
    np.testing.assert_array_equal(data.values[0][:3], [np.nan, 365, 364])
    assert "days before 2025-01-01" in data.roles[-1].detail
    assert coordinates(people, columns="Joined")[0].values[0][-1] == 1


def test_later_dates_need_their_own_day(people):
    result = keenmeans.segment(people, k=3, columns="Joined")
    later = people.assign(Joined=people["Joined"] + pd.Timedelta(days=30))
    with pytest.raises(ValueError, match="as_of='2024-11-26'"):
        result.model.predict(later)
    assert (result.model.predict(later, as_of="2024-11-26") == result.labels).all()


def test_a_model_exports_a_workbook_with_profiles(people, tmp_path):
    result = keenmeans.segment(people, k=2, columns=["Plan", "Joined"])
    later = people.assign(Joined=people["Joined"] + pd.Timedelta(days=30))
    result.model.export(later, tmp_path / "out.xlsx", as_of="2024-11-26")
    sheets = pd.read_excel(tmp_path / "out.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["Rows"]["segment"].tolist() == result.labels.tolist()
    for figure in ("rows", "share Plan = Plus", "median days since Joined"):
        assert sheets["Profiles"][figure].tolist() == pytest.approx(result.profile[figure].tolist())
    with pytest.raises(ValueError, match="force=True"):
        result.model.export(people, tmp_path / "out.xlsx")


def test_names_and_faulty_numbers_are_no_categories(people):
    with pytest.raises(ValueError, match="neither numbers nor a category"):
        coordinates(people.assign(Name=[f"Person {n}" for n in range(300)]), include="Name")
    sizes = [str(n % 20) if n % 5 else "about 9" for n in range(300)]
    with pytest.raises(ValueError, match="should hold numbers"):
        coordinates(people.assign(Size=sizes), include="Size")
