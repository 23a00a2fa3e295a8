"""Eight sales territories for synthetic customers, without and with equal sizes."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

from keenmeans import KMeans, KMeansConstrained

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--save", help="write the picture to this file instead of showing it")
args = parser.parse_args()

random = np.random.default_rng(0)
towns = [((3, 3), 0.8, 1300), ((8, 5), 0.6, 500), ((7.5, 1.2), 0.4, 200)]  # place, spread, people
X = np.vstack(
    [random.normal(place, spread, (count, 2)) for place, spread, count in towns]
    + [random.uniform((0, 0), (10, 7), (400, 2))]
)
models = {
    "KMeans(8)": KMeans(8, random_state=0),
    "KMeansConstrained(8, 300, 300)": KMeansConstrained(8, 300, 300, random_state=0),
}

figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for panel, (title, model) in zip(panels, models.items(), strict=True):
    labels = model.fit_predict(X)
    print(f"{title}: sizes {np.bincount(labels)}, SSE {model.inertia_:,.0f}")
    panel.scatter(*X.T, c=labels, s=5, cmap="tab10", vmax=9, linewidths=0)
    for center, size in zip(model.cluster_centers_, np.bincount(labels), strict=True):
        box = {"boxstyle": "round,pad=0.2", "color": "white", "alpha": 0.85}
        panel.text(*center, size, ha="center", va="center", bbox=box)
    panel.set(title=title, xticks=[], yticks=[], aspect="equal")
if args.save:
    figure.savefig(args.save, dpi=90)
else:
    plt.show()
