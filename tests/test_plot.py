import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

from keenmeans import choose_k, gap_statistic, plot

X, LABELS = make_blobs([90, 40, 20], centers=[[0, 0], [9, 0], [4, 8]], random_state=0)


@pytest.fixture(autouse=True)
def offscreen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def found():
    return choose_k(X, range(1, 6), random_state=0)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_a_choice_draws_its_three_curves_and_marks_k(found):
    for ax, score in zip(found.plot(), ["sse", "silhouette", "gap"], strict=True):
        np.testing.assert_array_equal(ax.lines[0].get_ydata(), found.scores[score])
        assert "chosen: 3" in texts(ax.get_legend().texts)


def test_the_elbow_can_be_drawn_straight_from_rows(found):
    ax = plot.elbow(X, range(1, 6), random_state=0)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), found.scores["sse"])


def test_the_gap_has_bars_of_one_standard_error():
    curve = gap_statistic(X, range(1, 4), n_refs=3, random_state=0)
    bars = plot.gap(curve).collections[0].get_segments()
    np.testing.assert_allclose([np.ptp(bar[:, 1]) / 2 for bar in bars], curve.standard_error)


def test_every_plot_draws_on_the_axes_it_is_given(found):
    axes = plt.subplots(1, 5)[1]
    calls = [(plot.elbow, found), (plot.gap, found)]
    calls += [(draw, X, LABELS) for draw in (plot.silhouette, plot.scatter, plot.profiles)]
    for ax, (draw, *args) in zip(axes, calls, strict=True):
        assert draw(*args, ax=ax) is ax
        assert ax.has_data()
    assert len(plt.get_fignums()) == 1


def test_silhouette_bands_are_as_tall_as_their_clusters_with_a_line_at_the_mean():
    ax = plot.silhouette(X, LABELS)
    heights = [np.ptp(band.get_paths()[0].vertices[:, 1]) for band in ax.collections]
    np.testing.assert_allclose(heights, np.bincount(LABELS) / len(X))
    assert ax.lines[0].get_xdata()[0] == pytest.approx(silhouette_score(X, LABELS), rel=1e-5)


def test_several_silhouettes_share_a_scale():
    axes = plot.silhouettes(X, range(2, 7), random_state=0)
    assert [len(ax.collections) for ax in axes] == [2, 3, 4, 5, 6]
    assert len({ax.get_xlim() for ax in axes}) == 1


def test_scatter_names_each_cluster_at_its_mean():
    ax = plot.scatter(X, np.array(["a", "b", "c"])[LABELS])
    assert texts(ax.texts) == ["a", "b", "c"]
    np.testing.assert_allclose(ax.texts[1].xy, X[LABELS == 1].mean(axis=0))


@pytest.mark.parametrize(("d", "label"), [(1, "column 0"), (6, "principal component 1")])
def test_scatter_puts_any_number_of_columns_on_a_plane(d, label):
    ax = plot.scatter(*make_blobs(90, d, random_state=0))
    assert ax.get_xlabel().startswith(label)
    for name, points in zip(ax.texts, ax.collections, strict=True):
        assert name.xy[0] == pytest.approx(points.get_offsets()[:, 0].mean())


def test_fifty_clusters_of_many_rows_are_sampled_told_apart_and_keep_the_rare_one():
    ax = plot.scatter(*make_blobs([4000] * 49 + [3], random_state=0))
    counts = [len(points.get_offsets()) for points in ax.collections]
    assert (min(counts), sum(counts) < 11_000) == (3, True)
    assert "of 196,003 rows drawn" in ax.get_xlabel()
    looks = {
        (p.get_facecolor().tobytes(), p.get_paths()[0].vertices.tobytes()) for p in ax.collections
    }
    assert len(looks) == 50


def test_profiles_print_means_and_colour_them_in_standard_deviations():
    ax = plot.profiles([[0, 0.1], [0, 0.1], [2000, 0.1], [2000, 0.1]], [0, 0, 1, 1])
    assert texts(ax.texts) == ["0", "0.1", "2,000", "0.1"]
    np.testing.assert_allclose(ax.images[0].get_array(), [[-1, 0], [1, 0]])


def test_profiles_of_wide_data_keep_the_columns_that_differ():
    wide = np.column_stack([np.random.default_rng(0).normal(size=(len(X), 98)), X])
    names = texts(plot.profiles(wide, LABELS).get_xticklabels())
    assert (len(names), names[-2:]) == (30, ["column 98", "column 99"])


@pytest.mark.parametrize("draw", [plot.scatter, plot.profiles])
def test_column_names_are_never_read_as_formulas(draw):
    ax = draw(pd.DataFrame(X, columns=["$_$", "b"]), LABELS)
    ax.figure.canvas.draw()
    assert "$_$" in [ax.get_xlabel(), *texts(ax.get_xticklabels())]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plot.scatter(X, LABELS[1:]), "one label for each"),
        (lambda: plot.profiles(X, LABELS, feature_names=["a"]), "feature_names"),
        (lambda: plot.silhouettes(X, [1, 2]), "two clusters"),
        (lambda: plot.silhouettes(X, [2, 3], axes=plt.gca()), "Expected 2 Axes"),
    ],
)
def test_bad_input_is_refused_by_name(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("dpi", [72, 90, 100])
def test_every_marker_shows_at_its_smallest(dpi):
    rows, labels = make_blobs(4000, centers=len(plot.MARKERS), random_state=0)
    ax = plot.scatter(rows, labels, ax=plt.figure(dpi=dpi).add_subplot())
    canvas = ax.figure.canvas
    canvas.draw()
    for points in ax.collections:
        before = np.array(canvas.buffer_rgba())
        points.set_visible(False)
        canvas.draw()
        assert (before != np.array(canvas.buffer_rgba())).any(axis=2).sum() > 100
