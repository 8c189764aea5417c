"""Lines an item's answers up with a draft, and votes word by word.

The idea is that of J. G. Fiscus's ROVER (1997), here with a weight for each answer.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import Levenshtein

from aggregation_hub import TIE_TOLERANCE
from aggregation_hub_plugins.text.words import Keys, Words, join

_NEAR_MISS = 0.5
"""A vote also counts for a similar word, by this much of their similarity."""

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
    votes: defaultdict[_Slot, dict[str, float]] = defaultdict(dict)
    for answer, weight in zip(answers, weights, strict=True):
        for slot, key in _changes(draft, answer.keys):
            votes[slot][key] = votes[slot].get(key, 0) + weight
    kept, added = list(draft), []
    dissent, doubt, tied = 0.0, 0.0, False
    for (position, before), options in votes.items():
        standing = "" if before else draft[position]
        options[standing] = total - sum(options.values())
        scores = _scores(options, silence)
        best = max(scores.values())
        leaders = [key for key in scores if scores[key] >= best - TIE_TOLERANCE]
        winner = standing if standing in leaders else min(leaders)
        if not before:
            kept[position] = winner
        elif winner:
            added.append((position, before, winner))
        dissent += 1 - options[winner] / total
        doubt += 1 - 1 / sum([math.exp(score - best) for score in scores.values()])
        tied |= len(leaders) > 1
    for position, _, key in sorted(added, reverse=True):
        kept.insert(position, key)
    revised = tuple(filter(None, kept)) or draft
    support, certainty = (max(1 - lost / len(revised), 0) for lost in (dissent, doubt))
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


def _changes(draft: Keys, answer: Keys) -> Iterator[tuple[_Slot, str]]:
    """Each slot where the answer departs from the draft, with its word there, or "" for none."""
    last_position, before = -1, 0
    # From the end, since added words are counted back from the draft's next word.
    for edit in reversed(Levenshtein.editops(draft, answer).as_list()):
        tag, position, own = edit[:3]
        if tag == "insert":
            last_position, before = position, (before if position == last_position else 0) - 1
            yield (position, before), answer[own]
        else:
            yield (position, 0), answer[own] if tag == "replace" else ""


def _scores(options: dict[str, float], silence: float) -> dict[str, float]:
    """Each word's own votes, plus a part of those for words that are spelt like it."""
    scores = options.copy()
    if "" in scores:
        scores[""] *= silence
    for one, other in combinations(filter(None, options), 2):
        nearness = _NEAR_MISS * Levenshtein.normalized_similarity(one, other)
        scores[one] += nearness * options[other]
        scores[other] += nearness * options[one]
    return scores


def _heaviest(votes: dict[str, float]) -> str:
    most = max(votes.values()) - TIE_TOLERANCE
    return min(text for text, weight in votes.items() if weight >= most)
