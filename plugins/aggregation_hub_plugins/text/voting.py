"""Lines an item's answers up with a draft, and votes word by word.

The idea is that of J. G. Fiscus's ROVER (1997), here with a weight for each answer.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
    keys = {(position, 0): key for position, key in enumerate(draft)}
    dissent, doubt, tied = 0.0, 0.0, False
    for slot, options in votes.items():
        standing = keys.get(slot, "")
        options[standing] = total - sum(options.values())
        scores = {key: _score(key, options) if key else silence * options[key] for key in options}
        best = max(scores.values())
        leaders = [key for key in scores if scores[key] >= best - TIE_TOLERANCE]
        keys[slot] = standing if standing in leaders else min(leaders)
        dissent += 1 - options[keys[slot]] / total
        doubt += 1 - 1 / sum(math.exp(score - best) for score in scores.values())
        tied |= len(leaders) > 1
    revised = tuple(key for _, key in sorted(keys.items()) if key) or draft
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
    spellings: list[defaultdict[str, float]] = [defaultdict(float) for _ in keys]
    for answer, weight in zip(answers, weights, strict=True):
        for start, first, size in Levenshtein.editops(keys, answer.keys).as_matching_blocks():
            for step in range(size):
                spellings[start + step][answer.written[first + step]] += weight
    return join(
        _heaviest(votes) if votes else key for key, votes in zip(keys, spellings, strict=True)
    )


def _changes(draft: Keys, answer: Keys) -> Iterator[tuple[_Slot, str]]:
    """Each slot where the answer departs from the draft, with its word there, or "" for none."""
    for tag, start, stop, first, last in Levenshtein.opcodes(draft, answer).as_list():
        if tag == "insert":
            yield from (((start, index - last), answer[index]) for index in range(first, last))
        elif tag == "delete":
            yield from (((position, 0), "") for position in range(start, stop))
        elif tag == "replace":
            yield from (((start + n, 0), answer[first + n]) for n in range(stop - start))


def _score(key: str, options: dict[str, float]) -> float:
    """A word's own votes, plus a part of those for words that are spelt like it."""
    near = sum(
        weight * Levenshtein.normalized_similarity(key, other)
        for other, weight in options.items()
        if other != key
    )
    return options[key] + _NEAR_MISS * near


def _heaviest(votes: dict[str, float]) -> str:
    most = max(votes.values()) - TIE_TOLERANCE
    return min(text for text, weight in votes.items() if weight >= most)
