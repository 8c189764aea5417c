"""The usual measure of each kind, over lists of predicted and true labels."""

import unicodedata

import numpy as np
from rapidfuzz.distance import Levenshtein

from aggregation_hub import Boxes, Taxonomies


def micro_f1(predicted, true):
    matches = sum(len(set(one) & set(other)) for one, other in zip(predicted, true, strict=True))
    return 2 * matches / sum(map(len, [*predicted, *true]))


def node_f1(predicted, true):
    return micro_f1(*(list(map(Taxonomies.nodes, labels)) for labels in (predicted, true)))


def span_f1(predicted, true):
    return micro_f1(
        *([{span[:3] for span in label} for label in labels] for labels in (predicted, true))
    )


def box_f1(predicted, true):
    """Boxes of one label match one to one at an IoU of 0.5, the highest IoU first."""
    matches = 0
    for boxes, others in zip(predicted, true, strict=True):
        ious = Boxes.ious(boxes, others)
        for row, box in enumerate(boxes):
            ious[row] *= [box.label == other.label for other in others]
        while ious.max(initial=0) >= 0.5:
            row, column = np.unravel_index(ious.argmax(), ious.shape)
            ious[row], ious[:, column] = 0, 0
            matches += 1
    return 2 * matches / sum(map(len, [*predicted, *true]))


def absolute_error(predicted, true):
    return float(np.abs(np.subtract(predicted, true)).mean())


def words(text):
    """The words in lower case, without punctuation."""
    return "".join(c for c in text.lower() if unicodedata.category(c)[0] != "P").split()


def word_error_rate(predicted, true):
    edits = sum(map(Levenshtein.distance, map(words, predicted), map(words, true)))
    return edits / sum(len(words(text)) for text in true)


def rank_correlation(ranking, true_scores):
    """Spearman's, between a ranking table and the true scores by item."""
    return ranking.set_index("item")["score"][true_scores.index].rank().corr(true_scores.rank())


MEASURES = {
    "multilabel": micro_f1,
    "taxonomy": node_f1,
    "rating": absolute_error,
    "number": absolute_error,
    "spans": span_f1,
    "boxes": box_f1,
    "text": word_error_rate,
}
