"""Parameter checks with scikit-learn's messages, at a small part of its cost."""

from collections.abc import Callable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.utils._param_validation import InvalidParameterError

# The built-in type comes first, as testing for an abstract one is slow.
_WHOLE: Any = (int, Integral)
_REAL: Any = (float, Real)


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wording: str


def whole(least: int, most: float = inf) -> Rule:
    return Rule(
        lambda value: isinstance(value, _WHOLE) and least <= value < most,
        f"an int in the range [{least}, {most})",
    )


def real(least: float, most: float = inf) -> Rule:
    return Rule(
        lambda value: isinstance(value, _REAL) and least <= value < most,
        f"a float in the range [{least}, {most})",
    )


def among(*names: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in names,
        "a str among {" + ", ".join(map(repr, names)) + "}",
    )


def either(first: Rule, *others: Rule) -> Rule:
    if not others:
        return first
    rest = either(*others)
    return Rule(
        lambda value: first.accepts(value) or rest.accepts(value),
        first.wording + (", " if others[1:] else " or ") + rest.wording,
    )


def is_array_like(value: Any) -> bool:
    sized = hasattr(value, "__len__") or hasattr(value, "__array__")
    return sized and not isinstance(value, (str, np.generic))


NONE = Rule(lambda value: value is None, "None")
BOOLEAN = Rule(lambda value: isinstance(value, (bool, np.bool_)), "an instance of 'bool'")
CALLABLE = Rule(callable, "a callable")
_ARRAY = Rule(is_array_like, "an array-like")
_STATE = Rule(
    lambda value: isinstance(value, np.random.RandomState),
    "an instance of 'numpy.random.mtrand.RandomState'",
)

RULES = {
    "n_clusters": whole(1),
    "init": either(among("k-means++", "random"), CALLABLE, _ARRAY),
    "n_init": either(among("auto"), whole(1)),
    "max_iter": whole(1),
    "tol": real(0.0),
    "verbose": either(whole(0), BOOLEAN),
    "random_state": either(NONE, whole(0, 2**32), _STATE),
    "copy_x": BOOLEAN,
    "algorithm": among("lloyd", "elkan"),
    "effort": among("quick", "plain", "auto", "thorough"),
    "metric": among("euclidean", "cosine"),
    "trim": real(0.0, 1.0),
    "n_threads": either(NONE, whole(1, 1025)),
    "callback": either(NONE, CALLABLE),
    "compute_labels": BOOLEAN,
    "even_sizes": BOOLEAN,
    "fixed_centers": either(NONE, _ARRAY),
    "return_n_iter": BOOLEAN,
    "n_local_trials": either(NONE, whole(1)),
    "sample_size": either(NONE, whole(1)),
}


def check_parameters(
    owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule] = RULES
) -> None:
    for name, value in values.items():
        if not rules[name].accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {rules[name].wording}. "
                f"Got {value!r} instead."
            )
