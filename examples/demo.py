"""Cluster the 1,797 handwritten digits that ship with scikit-learn: python examples/demo.py"""

import numpy as np
from sklearn.datasets import load_digits

import keenmeans

images, digits = load_digits(return_X_y=True)
keenmeans.show_config()

model = keenmeans.KMeans(n_clusters=10, random_state=0).fit(images)
silhouette = keenmeans.silhouette_score(images, model.labels_)
print(f"\n{len(images):,} handwritten digits of {images.shape[1]} pixels, in 10 clusters")
print(f"inertia {model.inertia_:,.0f}, silhouette {silhouette:.3f}\n")

print("cluster  images  commonest digit")
for cluster in range(model.n_clusters):
    counts = np.bincount(digits[model.labels_ == cluster])
    print(f"{cluster:7}  {counts.sum():6}  {counts.argmax()} ({counts.max() / counts.sum():.0%})")
