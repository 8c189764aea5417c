"""Lines an item's answers up with a draft, and votes word by word.

The idea is that of J. G. Fiscus's ROVER (1997), here with a weight for each answer.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from aggregation_hub import TIE_TOLERANCE
from aggregation_hub_plugins.text.words import Keys, Words, join

_NEAR_MISS = 0.5
"""A vote also counts for a similar word, by this much of their similarity."""
_MANY_WORDS = 12
"""With more words in one slot, it is quicker to compare them all in one call."""
_WORDS_AT_ONCE = 500
"""So many are compared with all the others at a time, which bounds the memory."""

_Slot: TypeAlias = tuple[int, int]
"""A word of the draft as (its position, 0), or the nth before it as (its position, -n)."""


class Revision(NamedTuple):
    keys: Keys
    support: float
    """The winning words' mean share of the weight."""
    certainty: float
    """The winning words' mean chance of being right, if the weights are log-odds."""
    tied: bool


def revise(
    draft: Keys, answers: Sequence[Words], weights: Sequence[float], silence: float
) -> Revision:
    """The draft, with each word kept, replaced, dropped or added as the answers vote.

    A vote for no word counts `silence` times as much as one for a word. In a tie the draft stands.
    """
    total = sum(weights)
    kept, added = list(draft), []
    dissent, doubt, tied = 0.0, 0.0, False
    for (position, before), options in _changes(draft, answers, weights).items():
        standing = "" if before else draft[position]
        options[standing] = total - sum(options.values())
        winner, chance, is_tied = _count(options, standing, silence)
        if not before:
            kept[position] = winner
        elif winner:
            added.append((position, before, winner))
        dissent += 1 - options[winner] / total
        doubt += 1 - chance
        tied |= is_tied
    for position, _, key in sorted(added, reverse=True):
        kept.insert(position, key)
    revised = tuple(filter(None, kept)) or draft
    support, certainty = max(1 - dissent / len(revised), 0), max(1 - doubt / len(revised), 0)
    return Revision(revised, support, certainty, tied)


def write_out(keys: Keys, answers: Sequence[Words], weights: Sequence[float]) -> str:
    """The text of these words, with case and punctuation restored from the answers.

    It is the heaviest answer with exactly these words or, if there is none, each word's heaviest
    spelling.
    """
    whole: defaultdict[str, float] = defaultdict(float)
    for answer, weight in zip(answers, weights, strict=True):
        if answer.keys == keys:
            whole["".join(answer.written)] += weight
    if whole:
        return _heaviest(whole)
    by_word = zip(*(_spellings(keys, answer) for answer in answers), strict=True)
    return join(
        _heaviest_spelling(spellings, weights) or key
        for key, spellings in zip(keys, by_word, strict=True)
    )


def _spellings(keys: Keys, answer: Words) -> list[str]:
    """How the answer spells each of the words, or "" where it lacks one."""
    spellings = [""] * len(keys)
    for start, first, size in Levenshtein.editops(keys, answer.keys).as_matching_blocks():
        spellings[start : start + size] = answer.written[first : first + size]
    return spellings


def _heaviest_spelling(spellings: Sequence[str], weights: Sequence[float]) -> str:
    votes = dict.fromkeys(filter(None, spellings), 0.0)
    if len(votes) < 2:
        return next(iter(votes), "")
    for spelling, weight in zip(spellings, weights, strict=True):
        if spelling:
            votes[spelling] += weight
    return _heaviest(votes)


def _changes(
    draft: Keys, answers: Sequence[Words], weights: Sequence[float]
) -> dict[_Slot, dict[str, float]]:
    """Each slot where answers depart from the draft, with the weight of each word or of ""."""
    votes: defaultdict[_Slot, dict[str, float]] = defaultdict(dict)
    for (keys, _), weight in zip(answers, weights, strict=True):
        if keys == draft:
            continue
        last_position, before = -1, 0
        # From the end, since added words are counted back from the draft's next word.
        edits: list[Any] = Levenshtein.editops(draft, keys).as_list()
        for tag, position, own in reversed(edits):
            if tag == "insert":
                last_position, before = position, (before if position == last_position else 0) - 1
                options, key = votes[position, before], keys[own]
            else:
                options, key = votes[position, 0], keys[own] if tag == "replace" else ""
            options[key] = options.get(key, 0) + weight
    return votes


def _count(options: dict[str, float], standing: str, silence: float) -> tuple[str, float, bool]:
    """The winner of one slot, its chance of being right, and whether it was tied."""
    scores = _scores(options, silence)
    best = max(scores.values())
    winner, leaders, odds = standing, 0, 0.0
    for key, score in scores.items():
        odds += math.exp(score - best)
        if score >= best - TIE_TOLERANCE:
            if not leaders or key == standing or (key < winner and winner != standing):
                winner = key
            leaders += 1
    return winner, 1 / odds, leaders > 1


def _scores(options: dict[str, float], silence: float) -> dict[str, float]:
    """Each word's own votes, plus a part of those for words that are spelt like it."""
    scores = options.copy()
    if "" in scores:
        scores[""] *= silence
        if len(scores) == 2:
            return scores
    if len(options) > _MANY_WORDS:
        return scores | _scores_of_many([word for word in options if word], options)
    for one, other in combinations(filter(None, options), 2):
        nearness = _NEAR_MISS * Levenshtein.normalized_similarity(one, other)
        scores[one] += nearness * options[other]
        scores[other] += nearness * options[one]
    return scores


def _scores_of_many(words: list[str], options: dict[str, float]) -> dict[str, float]:
    votes = np.array([options[word] for word in words])
    batches = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
    scorer = Levenshtein.normalized_similarity
    near = [cdist(batch, words, scorer=scorer, dtype=np.float64) @ votes for batch in batches]
    scores = votes + _NEAR_MISS * (np.concatenate(near) - votes)
    return dict(zip(words, scores.tolist(), strict=True))


def _heaviest(votes: dict[str, float]) -> str:
    most = max(votes.values()) - TIE_TOLERANCE
    return min(text for text, weight in votes.items() if weight >= most)
