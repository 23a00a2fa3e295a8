"""How often `choose_k` is right on synthetic data: the figures in docs/choosing-k.md.

Usage: python benchmarks/choose_k_accuracy.py [--sets 100] [--seed 0]
"""

import argparse
from collections import Counter

import numpy as np
from scipy.spatial.distance import pdist, squareform

from keenmeans import choose_k


def log_uniform(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def blobs(rng, separation):
    """2 to 15 Gaussian blobs in 2 to 30 columns, sizes up to 10:1 and spreads up to 2:1.

    The closest two centres are `separation` times their blobs' mean standard deviation apart.
    """
    k, d = rng.integers(2, 16), log_uniform(rng, 2, 30)
    sizes, spreads = rng.integers(30, 301, k), rng.uniform(1, 2, k)
    while True:
        centers = rng.uniform(size=(k, d))
        apart = pdist(centers) / squareform((spreads[:, None] + spreads) / 2, checks=False)
        if apart.max() < 12 * apart.min():  # Or most of the blobs would be mere dots.
            break
    centers *= separation / apart.min()
    labels = np.repeat(np.arange(k), sizes)
    return centers[labels] + rng.normal(size=(len(labels), d)) * spreads[labels, None], k


def correlated(rng, n, d):
    return rng.normal(size=(n, d)) @ rng.normal(size=(d, d))


def with_flag(rng, n, d):
    X = np.column_stack([rng.normal(size=(n, d - 1)), rng.random(n) < rng.uniform(0.1, 0.5)])
    return X / X.std(axis=0)


CLOUDS = {
    "uniform": lambda rng, n, d: rng.uniform(size=(n, d)),
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated Gaussian": correlated,
    "log-normal": lambda rng, n, d: rng.lognormal(0, rng.uniform(0.5, 1.5), size=(n, d)),
    "Gaussian with a 0/1 column": with_flag,
    "ratings from 1 to 5": lambda rng, n, d: rng.binomial(4, 0.6, size=(n, d)) + 1.0,
}


def cloud(rng, name):
    """100 to 3,000 rows in 2 to 30 columns, with no clusters."""
    return CLOUDS[name](rng, log_uniform(rng, 100, 3000), log_uniform(rng, 2, 30))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100, help="data sets for each line")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)

    print(f"Sets out of {args.sets} on which the true K was picked, from 1 to the true K + 10:")
    for separation in (8, 6, 4):
        right = Counter()
        for seed in range(args.sets):
            X, k = blobs(rng, separation)
            choice = choose_k(X, range(1, k + 11), random_state=seed)
            picks = {"choose_k": choice.k, **choice.picks}
            right.update({name: int(pick == k) for name, pick in picks.items()})
            right["called clear"] += choice.clear
        print(f"  blobs {separation} standard deviations apart: {dict(right)}", flush=True)

    print(f"Sets out of {args.sets} rightly called unclear:")
    for name in CLOUDS:
        choices = (choose_k(cloud(rng, name), random_state=seed) for seed in range(args.sets))
        print(f"  {name}: {sum(not choice.clear for choice in choices)}", flush=True)


if __name__ == "__main__":
    main()
