"""Pictures of a clustering and of the choice of K. Needs matplotlib.

Each function draws on the Axes it is given, or on a new figure, and returns the Axes.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
lazy from sklearn.decomposition import PCA

from keenmeans._algorithms.functions import k_means
from keenmeans._evaluation.gap import GapStatistic
from keenmeans._evaluation.labels import as_labels
from keenmeans._evaluation.selection import Selection, select_k
from keenmeans._evaluation.silhouette import silhouette_samples
from keenmeans._evaluation.sweep import as_ks, sample_rows
from keenmeans._rows.checks import as_dense, as_random_state

__all__ = ["choice", "elbow", "gap", "profiles", "scatter", "silhouette", "silhouettes"]

# Okabe and Ito's palette for colour blindness, with grey for its faint yellow and its black.
COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777"]
# One more marker than colours, so that a pairing of the two recurs only after 56 clusters.
MARKERS = "os^DvPX*"
# More points than this only hide each other; each cluster keeps a few, however rare it is.
DRAWN_ROWS, DRAWN_ROWS_PER_CLUSTER = 10_000, 30
# Beyond this many clusters, their names are set smaller.
MANY_CLUSTERS = 20
# A profile's limits for staying legible: columns shown, and cells with a number in them.
PROFILE_COLUMNS, PROFILE_NUMBERS = 30, 400
# A profile's colours end this many standard deviations out. Past the second, black text is lost.
PROFILE_RANGE, PROFILE_DARK = 2, 1.2
# A silhouette's outline has this many points, about one a pixel for the tallest band.
OUTLINE_POINTS = 200
# Markers share this area in square points, within limits that keep them visible and apart.
MARKERS_AREA, MARKER_AREAS = 12_000, (4, 28)
# A curve of more points than this gets small markers, so that they do not touch.
MANY_KS = 25
# A row of more panels than this is wider than a screen.
PANELS_PER_ROW = 4


class _Clusters(NamedTuple):
    """Checked rows, each with its cluster's position in `names`."""

    X: np.ndarray
    codes: np.ndarray
    names: list[str]
    sizes: np.ndarray

    @classmethod
    def of(cls, X: Any, labels: Any) -> _Clusters:
        X = as_dense(X)
        labels = as_labels(labels, len(X))
        names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        return cls(X, codes, [str(name) for name in names], sizes)

    def means(self) -> np.ndarray:
        sums = [np.bincount(self.codes, column) for column in self.X.T]
        return np.column_stack(sums) / self.sizes[:, None]

    def sample(self) -> list[np.ndarray]:
        """The rows to draw for each cluster; the same ones every time."""
        rng = np.random.RandomState(0)
        quotas = np.maximum(self.sizes * DRAWN_ROWS // len(self.X), DRAWN_ROWS_PER_CLUSTER)
        members = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes)[:-1])
        return [m[sample_rows(len(m), q, rng)] for m, q in zip(members, quotas, strict=True)]

    def text_style(self) -> dict[str, Any]:
        # Without parse_math=False, a name with two dollar signs would be read as a formula.
        return {"fontsize": 7 if len(self.names) > MANY_CLUSTERS else 10, "parse_math": False}


def elbow(
    source: Any, ks: Iterable[int] = range(1, 11), *, random_state: Any = None, ax: Any = None
) -> Axes:
    """SSE against K, on `ax` or a new figure.

    `source` is a `choose_k` result, or rows to fit at each of `ks`, seeded by `random_state`.
    """
    found, ax = _selection(source, ks, random_state), _axes(ax)
    _curve(ax, found.scores["k"], found.scores["sse"], found.picks["elbow"], "elbow")
    ax.set(ylabel="sum of squared errors", ylim=(0, None))
    return _mark_choice(ax, found)


def gap(
    source: Any, ks: Iterable[int] = range(1, 11), *, random_state: Any = None, ax: Any = None
) -> Axes:
    """The gap and its standard error against K, on `ax` or a new figure.

    `source`, `ks` and `random_state` are as for `elbow`; a `gap_statistic` result serves too.
    """
    found = source if isinstance(source, GapStatistic) else _selection(source, ks, random_state)
    curve, ax = found.gap if isinstance(found, Selection) else found, _axes(ax)
    values = np.where(np.isfinite(curve.gap), curve.gap, np.nan)
    _curve(ax, curve.ks, values, curve.k, "one-standard-error rule")
    ax.errorbar(curve.ks, values, curve.standard_error, fmt="none", color=COLORS[0], capsize=2)
    ax.set_ylabel("gap")
    return _mark_choice(ax, found)


def choice(result: Selection, *, axes: Any = None) -> np.ndarray:
    """The elbow, mean silhouette and gap of `choose_k`'s `result`, on three `axes` or new ones."""
    axes = _panels(axes, 3)
    elbow(result, ax=axes[0])
    scores = result.scores
    _curve(axes[1], scores["k"], scores["silhouette"], result.picks["silhouette"], "highest")
    _mark_choice(axes[1], result).set_ylabel("mean silhouette")
    gap(result, ax=axes[2])
    return axes


def silhouette(X: Any, labels: Any, *, ax: Any = None) -> Axes:
    """A band of sorted silhouettes for each cluster, as tall as the cluster is large.

    `labels` gives the cluster of each row of X. Draws on `ax`, or on a new figure.
    """
    clusters = _Clusters.of(X, labels)
    k, members = len(clusters.names), clusters.sample()
    drawn = np.concatenate(members)
    # Sampling each cluster at its own rate leaves every mean distance to a cluster unbiased.
    values = silhouette_samples(clusters.X[drawn], clusters.codes[drawn])
    bands = np.split(values, np.cumsum([len(rows) for rows in members])[:-1])
    mean = np.average([band.mean() for band in bands], weights=clusters.sizes)

    ax = _axes(ax, height=max(4.2, 0.16 * k))
    shares = clusters.sizes / len(clusters.X)
    heights = np.maximum(shares, min(0.03, 0.8 / k))  # Room for a rare cluster's name.
    tops = np.cumsum(heights + 0.1 / k) - heights
    for code, (band, top, height) in enumerate(zip(bands, tops, heights, strict=True)):
        outline = np.quantile(band, np.linspace(1, 0, OUTLINE_POINTS))
        ys = np.linspace(top, top + height, len(outline))
        ax.fill_betweenx(ys, outline, color=COLORS[code % len(COLORS)], linewidth=0)
    ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    ax.set_yticks(tops + heights / 2, clusters.names, **clusters.text_style())
    ax.set(
        title=f"K = {k}, mean {mean:.2f}",
        xlabel="silhouette" + _sample_note(len(drawn), len(clusters.X)),
        ylabel="cluster",
        xlim=(min(-0.1, values.min()), 1),
        ylim=(tops[-1] + heights[-1] + tops[0], 0),
    )
    return ax


def silhouettes(
    X: Any, ks: Iterable[int] = range(3, 7), *, random_state: Any = None, axes: Any = None
) -> np.ndarray:
    """Fit X at each of `ks`, seeded by `random_state`, and draw the `silhouette` plots.

    They go side by side on `axes`, one for each K, or on a new figure.
    """
    X, ks = as_dense(X), as_ks(ks, "silhouettes")
    if ks[0] < 2:
        raise ValueError("A silhouette needs two clusters or more, so ks must start above 1.")
    labelings = [k_means(X, k, random_state=random_state)[1] for k in ks]
    axes = _panels(axes, len(ks), height=max(3.6, 0.16 * ks[-1]))
    for ax, labels in zip(axes, labelings, strict=True):
        silhouette(X, labels, ax=ax)
    left = min(ax.get_xlim()[0] for ax in axes)
    for ax in axes:
        ax.set_xlim(left, 1)
    return axes


def scatter(
    X: Any, labels: Any, *, feature_names: Sequence[str] | None = None, ax: Any = None
) -> Axes:
    """The rows by cluster, with each cluster's name at its mean.

    More than two columns are projected on their first two principal components, so pass them
    scaled as they were for the fit. One column is drawn as a strip for each cluster.

    `labels` gives the cluster of each row of X. `feature_names` replaces its column names.
    Draws on `ax`, or on a new figure.
    """
    clusters = _Clusters.of(X, labels)
    titles = _column_names(X, feature_names, clusters.X.shape[1])
    members = clusters.sample()
    drawn = np.concatenate(members)
    points, centers, codes = clusters.X[drawn], clusters.means(), clusters.codes[drawn]
    ax = _axes(ax, height=5)
    if len(titles) == 1:
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
        points = np.column_stack([points, codes + jitter])
        centers = np.column_stack([centers, np.arange(len(centers))])
        titles.append("cluster")
        ax.set_yticks([])
    elif len(titles) > 2:
        points, centers, titles = _project(points, centers)

    area = np.clip(MARKERS_AREA / len(points), *MARKER_AREAS)
    for code in np.argsort(-clusters.sizes):  # Small clusters last, on top.
        color, marker = COLORS[code % len(COLORS)], MARKERS[code % len(MARKERS)]
        x, y = points[codes == code].T
        # Snapped to whole pixels, the arms of a small "P" have no width.
        ax.scatter(x, y, area, color=color, marker=marker, alpha=0.75, linewidths=0, snap=False)
        badge = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": color}
        name, style = clusters.names[code], clusters.text_style()
        ax.annotate(name, centers[code], ha="center", va="center", bbox=badge, **style)
    ax.set_xlabel(titles[0] + _sample_note(len(drawn), len(clusters.X)), parse_math=False)
    ax.set_ylabel(titles[1], parse_math=False)
    return ax


def profiles(
    X: Any, labels: Any, *, feature_names: Sequence[str] | None = None, ax: Any = None
) -> Axes:
    """Each cluster's mean in each column, coloured by how far it is from the overall mean.

    Pass unscaled columns to read the means in their own units. Of more than 30 columns, those
    that differ most between clusters are shown.

    `labels` gives the cluster of each row of X. `feature_names` replaces its column names.
    Draws on `ax`, or on a new figure.
    """
    clusters = _Clusters.of(X, labels)
    titles = _column_names(X, feature_names, clusters.X.shape[1])
    means = clusters.means()
    spreads = np.array([np.std(c, dtype=np.float64) if np.ptp(c) else np.inf for c in clusters.X.T])
    z = (means - np.average(means, axis=0, weights=clusters.sizes)) / spreads
    shown = np.sort(np.argsort(-(clusters.sizes @ z**2), kind="stable")[:PROFILE_COLUMNS])
    means, z = means[:, shown], z[:, shown]

    numbered, (k, d) = z.size <= PROFILE_NUMBERS, z.shape
    row_height = 0.18 if k > MANY_CLUSTERS else 0.35
    ax = _axes(ax, width=3.5 + d * (0.7 if numbered else 0.3), height=2.2 + row_height * k)
    # Two standard deviations fill the scale, so that one outlying cluster can't bleach the rest.
    image = ax.imshow(z, cmap="RdBu_r", vmin=-PROFILE_RANGE, vmax=PROFILE_RANGE, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="standard deviations from mean", extend="both")
    style = clusters.text_style()
    names = [f"{name} (n={n:,})" for name, n in zip(clusters.names, clusters.sizes, strict=True)]
    ax.set_yticks(range(k), names, **style)
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(d), [titles[j] for j in shown], parse_math=False, **slanted)
    ax.set_ylabel("cluster")
    if d < len(titles):
        ax.set_xlabel(f"the {d} of {len(titles):,} columns that differ most")
    if numbered:
        for (row, column), mean in np.ndenumerate(means):
            text = f"{mean:,.0f}" if 100 <= abs(mean) < 1e6 else f"{mean:.3g}"
            ink = "white" if abs(z[row, column]) > PROFILE_DARK else "black"
            ax.text(column, row, text, ha="center", va="center", color=ink, **style)
    return ax


def _selection(source: Any, ks: Iterable[int], random_state: Any) -> Selection:
    if isinstance(source, Selection):
        return source
    return select_k(as_dense(source), as_ks(ks, "choose_k"), as_random_state(random_state))


def _axes(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    return plt.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def _panels(axes: Any, count: int, height: float = 3.6) -> np.ndarray:
    """A flat array of `count` Axes: the given ones, or new ones in rows."""
    if axes is None:
        n_rows, n_columns = -(-count // PANELS_PER_ROW), min(count, PANELS_PER_ROW)
        figure = plt.figure(figsize=(3.8 * n_columns, height * n_rows), layout="constrained")
        axes = [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(count)]
    axes = np.ravel(axes)
    if len(axes) != count:
        raise ValueError(f"Expected {count} Axes; got {len(axes)}.")
    return axes


def _curve(ax: Axes, ks: np.ndarray, values: np.ndarray, pick: int, rule: str) -> None:
    """A score against K, with a ring around the K that `rule` picks."""
    ax.plot(ks, values, color=COLORS[0], marker="o", markersize=5 if len(ks) <= MANY_KS else 2)
    ring: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "markeredgewidth": 2}
    ax.plot(pick, values[ks == pick], "o", color=COLORS[5], label=f"{rule}: {pick}", **ring)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set_xlabel("number of clusters, K")
    ax.grid(alpha=0.25)


def _mark_choice(ax: Axes, found: Selection | GapStatistic) -> Axes:
    if isinstance(found, Selection):
        label = f"chosen: {found.k}" + ("" if found.clear else " (not clear)")
        ax.axvline(found.k, color="black", linestyle="--", linewidth=1, label=label)
    ax.legend(fontsize="small")
    return ax


def _column_names(X: Any, given: Sequence[str] | None, count: int) -> list[str]:
    default = getattr(X, "columns", [f"column {index}" for index in range(count)])
    names = [str(name) for name in (default if given is None else given)]
    if len(names) != count:
        raise ValueError(f"X has {count} columns, but feature_names has {len(names)}.")
    return names


def _project(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Both sets of rows on the first two principal components of `points`, and their names."""
    pca = PCA(2, random_state=0).set_output(transform="default").fit(points)
    titles = [
        f"principal component {number} ({share:.0%} of variance)"
        for number, share in enumerate(pca.explained_variance_ratio_, start=1)
    ]
    return pca.transform(points), pca.transform(centers), titles


def _sample_note(n_drawn: int, n_rows: int) -> str:
    return f"\n{n_drawn:,} of {n_rows:,} rows drawn" if n_drawn < n_rows else ""
