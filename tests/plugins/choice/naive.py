"""Plain, slow versions of the methods, on {item: {worker: label}}, to hold the fast ones to."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import exp, prod

from scipy.special import digamma


def nested(table):
    items = defaultdict(dict)
    for item, worker, label in sorted(table.itertuples(index=False)):
        items[item][worker] = label
    workers = sorted({worker for votes in items.values() for worker in votes})
    return dict(items), workers, sorted(set(table["label"]))


def normalized(scores):
    return {key: score / sum(scores.values()) for key, score in scores.items()}


def leaders(votes, weights):
    totals = Counter()
    for worker, label in votes.items():
        totals[label] += weights[worker] if any(weights[each] for each in votes) else 1
    return sorted(label for label, total in totals.items() if total == max(totals.values()))


def accuracy(voted, said):
    return Fraction(sum(u == b for u, b in zip(voted, said, strict=True)), len(said))


def dice(voted, said):
    both = sum(u == b == "1" for u, b in zip(voted, said, strict=True))
    sizes = voted.count("1") + said.count("1")
    return Fraction(2 * both, sizes) if sizes else Fraction(1)


def algorithm_1(items, workers, similarity):
    """The paper's loop, in exact arithmetic. Gives None if it cycles."""
    weights, history = dict.fromkeys(workers, 1), []
    while True:
        vote = {item: leaders(votes, weights)[-1] for item, votes in items.items()}
        for worker in workers:
            done = [item for item in items if worker in items[item]]
            weights[worker] = similarity([vote[i] for i in done], [items[i][worker] for i in done])
        if vote in history:
            return (vote, weights) if vote == history[-1] else None
        history.append(vote)


def dwmv_with_shared_ties(items, workers):
    weights, history = dict.fromkeys(workers, 1), []
    while True:
        vote = {item: leaders(votes, weights) for item, votes in items.items()}
        for worker in workers:
            won = [
                Fraction(votes[worker] in vote[item], len(vote[item]))
                for item, votes in items.items()
                if worker in votes
            ]
            weights[worker] = sum(won) / len(won)
        if vote in history:
            return (vote, weights) if vote == history[-1] else None
        history.append(vote)


def shares(items, labels):
    return {
        item: {label: list(votes.values()).count(label) / len(votes) for label in labels}
        for item, votes in items.items()
    }


def expected_counts(items, posterior):
    counts = Counter()
    for item, votes in items.items():
        for worker, given in votes.items():
            for truth, chance in posterior[item].items():
                counts[worker, truth, given] += chance
    return counts


def dawid_skene(items, workers, labels, steps):
    posterior = shares(items, labels)
    for _ in range(steps):
        counts, confusion = expected_counts(items, posterior), {}
        for truth in labels:
            crowd = normalized(
                {g: sum(counts[w, truth, g] for w in workers) + 1 / len(labels) for g in labels}
            )
            for worker in workers:
                confusion[worker, truth] = normalized(
                    {g: counts[worker, truth, g] + crowd[g] for g in labels}
                )
        prior = {truth: 1 + sum(row[truth] for row in posterior.values()) for truth in labels}
        posterior = {
            item: normalized(
                {t: prior[t] * prod(confusion[w, t][g] for w, g in votes.items()) for t in labels}
            )
            for item, votes in items.items()
        }
    return posterior


def ebcc_with_one_subtype(items, workers, labels, steps):
    posterior = shares(items, labels)
    class_prior = {t: sum(row[t] for row in posterior.values()) + 1e-3 for t in labels}
    for _ in range(steps):
        counts, confusion = expected_counts(items, posterior), {}
        for worker in workers:
            for t in labels:
                row = {g: counts[worker, t, g] + (4 if g == t else 1) for g in labels}
                confusion[worker, t] = {
                    g: exp(digamma(row[g]) - digamma(sum(row.values()))) for g in labels
                }
        prior = {
            t: exp(digamma(class_prior[t] + sum(row[t] for row in posterior.values())))
            for t in labels
        }
        posterior = {
            item: normalized(
                {t: prior[t] * prod(confusion[w, t][g] for w, g in votes.items()) for t in labels}
            )
            for item, votes in items.items()
        }
    return posterior


def bwa(items, workers, labels, steps):
    estimate = shares(items, labels)
    spreads = [z * (1 - z) for item in items for _ in items[item] for z in estimate[item].values()]
    b = max(15 * 4 * (1 - 1 / len(labels)) * sum(spreads) / len(spreads), 1e-6)
    for label in labels * steps:
        weight = {}
        for worker in workers:
            errors = [
                (estimate[i][label] - (votes[worker] == label)) ** 2
                for i, votes in items.items()
                if worker in votes
            ]
            weight[worker] = (15 + len(errors)) / (b + sum(errors))
        mean = sum(row[label] for row in estimate.values()) / len(items)
        for item, votes in items.items():
            voted = sum(weight[worker] for worker in votes if votes[worker] == label)
            estimate[item][label] = (mean + voted) / (1 + sum(weight[worker] for worker in votes))
    return {item: normalized(row) for item, row in estimate.items()}
