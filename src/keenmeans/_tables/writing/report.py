"""The one-page HTML report."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined

from keenmeans._tables.preparing.measures import Measured
from keenmeans._tables.preparing.revenue import Revenue, other_notes
from keenmeans._tables.preparing.treatment import Measure, standardized
from keenmeans._tables.segments.grouping import RESAMPLES, Grouping, sample_of
from keenmeans._tables.segments.naming import NOTABLE
from keenmeans._tables.segments.outcome import Outcome, outcome_text
from keenmeans._tables.segments.profiles import category_traits
from keenmeans._tables.segments.succession import Earlier
from keenmeans._tables.wording import number, percent
from keenmeans._tables.writing import charts
from keenmeans._tables.writing.findings import Money, findings

SCATTER_ROWS = 1500  # more dots only hide each other
CARD_MEASURES = 4  # keeps a card short; the table below has them all
STABLE, FAIRLY_STABLE = 0.75, 0.6  # customary cut-offs for the bootstrap Jaccard overlap
# Okabe and Ito's colours, which colour-blind readers can tell apart, then three more.
COLORS = [
    *["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a800"],
    *["#6a51a3", "#7f4f24", "#666666"],
]


def render_report(
    source: str,
    data: Measured,
    X: np.ndarray,
    grouping: Grouping,
    profile: pd.DataFrame,
    quartiles: np.ndarray,
    notes: list[str],
    *,
    revenue: Revenue | None,
    money: Money | None,
    outcome: Outcome | None,
    earlier: Earlier | None,
    shifts: list[tuple[str, np.ndarray, np.ndarray]],
) -> str:
    """Fill the template. Everything from the user's table is escaped by it.

    `shifts` has each measure's title, and its values at the earlier centres and at today's.
    """
    noun, k = "row" if revenue is None else "customer", len(profile)
    forebears = earlier.forebears(grouping.labels, k) if earlier else [None] * k
    overall_outcome = float(np.nanmean(outcome.values)) if outcome else np.nan
    intervals = _intervals(profile, overall_outcome) if outcome else [None] * k
    traits = standardized(grouping.centers, X)
    described = [column.name for column in data.roles if column.role == "category"]
    common = category_traits(data.table.frame[described], grouping.labels, len(profile))
    segments = [
        {
            **facts,
            "color": COLORS[i % len(COLORS)],
            "leading": _leading(data.measures, traits[i]),
            "money": money.shares[i] if money else None,
            "interval": intervals[i],
            "forebear": forebears[i],
            "leanings": list(
                map(_leaning, traits[i], quartiles[i, :, 1] - quartiles[-1, :, 1], strict=True)
            ),
            "quartiles": quartiles[i],
            "common": common[i],
            "steadiness": _steadiness(facts["stability"]),
        }
        for i, facts in enumerate(profile.reset_index().to_dict("records"))
    ]
    scores = grouping.scores
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number=number, percent=percent, count="{:,}".format)
    is_rate = outcome is not None and outcome.is_rate
    environment.filters["outcome"] = lambda value: outcome_text(value, is_rate)
    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        source=source.encode(errors="replace").decode(),  # a file's name need not be valid UTF-8
        n_rows=len(X),
        noun=noun,
        findings=findings(profile, grouping, noun, money, revenue, outcome, earlier),
        money=money and money.title,
        outcome=outcome,
        overall_outcome=overall_outcome,
        earlier=earlier,
        moves=earlier.moves(grouping.labels, k).tolist() if earlier else [],
        shifts=shifts,
        limited=grouping.limits is not None,
        rule=grouping.rule,
        verdict=grouping.verdict,
        segments=segments,
        measures=data.measures,
        overall=quartiles[-1],
        elbow=charts.curve("Variation left, %", scores["k"], _percent_of_first(scores["sse"])),
        silhouettes=charts.curve("Mean silhouette", scores["k"], scores["silhouette"]),
        scatters=_scatters(data, X, grouping, traits),
        resamples=RESAMPLES,
        roles=data.roles,
        notes=other_notes(notes, revenue),
        adds_back=revenue and any(entry.amount < 0 for entry in revenue.left_out),
        statement=revenue.statement() if revenue else [],
    )


def _leading(measures: list[Measure], traits: np.ndarray) -> list[int]:
    """The measures that stand out most. A category shows the level that is most in excess."""
    best: dict[str, int] = {}
    for j in np.argsort(-traits, kind="stable").tolist():
        best.setdefault(measures[j].column, j)
    return sorted(sorted(best.values()), key=lambda j: -abs(traits[j]))[:CARD_MEASURES]


def _intervals(profile: pd.DataFrame, overall: float) -> list[list[float] | None]:
    """Where to draw each segment's low end, value and high end, and the overall value, in %."""
    points = profile[["outcome_low", "outcome", "outcome_high"]].assign(all=overall).to_numpy()
    axis = charts.bare_axis("", points[~np.isnan(points)])
    places = (100 * axis.share(points)).round(1)
    return [None if np.isnan(row).any() else row.tolist() for row in places]


def _percent_of_first(values: np.ndarray) -> np.ndarray:
    return 100 * values / (values[0] or 1.0)


def _leaning(z: float, median_above_all: float) -> str:
    if abs(z) >= NOTABLE and z * median_above_all < 0:
        return "mixed"  # a few rows have pulled the centre away from the rest
    return "high" if z >= NOTABLE else "low" if z <= -NOTABLE else "typical"


def _steadiness(overlap: float) -> str:
    if overlap >= STABLE:
        return "stable"
    return "fairly stable" if overlap >= FAIRLY_STABLE else "unstable"


def _scatters(
    data: Measured, X: np.ndarray, grouping: Grouping, traits: np.ndarray
) -> list[dict[str, Any]]:
    """The two measures that separate the segments best and, if there are more, all at once."""
    shown = sample_of(len(X), SCATTER_ROWS)
    labels, k = grouping.labels[shown], len(grouping.centers)
    points = np.vstack([X[shown], grouping.centers])

    def scatter(caption: str, x: charts.Axis, y: charts.Axis, at: np.ndarray) -> dict[str, Any]:
        return {
            "caption": caption,
            "chart": charts.Chart(x, y, charts.SCATTER_HEIGHT),
            "dots": [at[:-k][labels == i] for i in range(k)],
            "centers": at[-k:],
        }

    # Levels come last, as their dots lie on two lines.
    is_level = [measure.level is not None for measure in data.measures]
    best = np.sort(np.lexsort([-(grouping.sizes @ traits**2), is_level])[:2])
    axes = [charts.measure_axis(data.measures[j], points[:, j]) for j in best]
    if len(best) == 1:
        heights = np.append(np.random.RandomState(0).uniform(size=len(labels)), [0.5] * k)
        at = np.column_stack([points, heights])
        caption = "The one measure. Heights are random, to keep the dots apart."
        return [scatter(caption, axes[0], charts.bare_axis("", heights), at)]

    caption = "The two measures that separate the segments most"
    caption += ", numbers before categories." if any(is_level) else "."
    scatters = [scatter(caption, axes[0], axes[1], points[:, best])]
    if X.shape[1] > 2:
        mean, plane, shares = charts.principal_plane(X[shown])
        at = (points - mean) @ plane.T
        x, y = (
            charts.bare_axis(f"{title} ({percent(share)} of the variation)", values)
            for title, share, values in zip(["Main direction", "Second"], shares, at.T, strict=True)
        )
        caption = "All the measures, flattened onto their two principal components."
        scatters.append(scatter(caption, x, y, at))
    return scatters
