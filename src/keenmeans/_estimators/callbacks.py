"""scikit-learn's callback protocol, over the one `callback` of a fit."""

from collections.abc import Callable
from typing import Any

from sklearn.callback import CallbackSupportMixin
from sklearn.callback._callback_support import callback_management_context
from sklearn.utils.metadata_routing import _routing_enabled

from .._algorithms.progress import Callback, Progress


def fit_with_callbacks(
    model: CallbackSupportMixin,
    X: Any,
    y: Any,
    sample_weight: Any,
    own: Callback | None,
    fit: Callable[[Callback | None], None],
) -> None:
    """Call `fit` with a callback that serves `own` and those of `set_callbacks`.

    Each report ends one subtask and begins the next. The last is the labelling.
    """
    if not hasattr(model, "_skl_callbacks"):
        return fit(own)
    with callback_management_context(model):
        given = {"estimator": model, "X": X, "y": y}
        if sample_weight is not None and not _routing_enabled():
            given["metadata"] = {"sample_weight": sample_weight}
        root = model._init_callback_context(max_subtasks=None).call_on_fit_task_begin(**given)
        task = root.subcontext("step").call_on_fit_task_begin(**given)

        def report(step: Progress) -> None:
            nonlocal task
            k, d = step.centers.shape
            fitted = {"cluster_centers_": step.centers, "n_features_in_": d, "_n_features_out": k}
            stop = task.call_on_fit_task_end(**given, reconstruction_attributes=fitted)
            task = root.subcontext("step").call_on_fit_task_begin(**given)
            if own is not None:
                own(step)
            if stop:
                raise StopIteration

        fit(report)
        for ending in (task, root):
            ending.call_on_fit_task_end(**given, reconstruction_attributes={})
