"""cleanlab's side of benchmarks.content, which runs it in an environment of its own."""

import sys

import numpy as np
from cleanlab.rank import get_label_quality_scores
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

folder = sys.argv[1]
features, answers = sparse.load_npz(f"{folder}/features.npz"), np.load(f"{folder}/answers.npy")
if features.nnz > np.prod(features.shape) / 2:
    features = features.toarray()
# The hub chooses its penalty out of fold, so the peer's classifier gets to do the same.
candidates = [
    cross_val_predict(
        LogisticRegression(C=strength, max_iter=500), features, answers, method="predict_proba"
    )
    for strength in (0.3, 1, 3, 10)
]
best = min(candidates, key=lambda probabilities: log_loss(answers, probabilities))
np.save(f"{folder}/doubt.npy", 1 - get_label_quality_scores(answers, best))
