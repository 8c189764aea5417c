"""The base of the kinds whose answer is a set of labelled regions, such as spans and boxes."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Generic, NamedTuple, Self

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray, expand, rank
from aggregation_hub.errors import InputError
from aggregation_hub.kinds.attributes import (
    RELATIONS,
    Attribute,
    R,
    attributes_to_json,
    bare,
    page_of,
    parse_attributes,
    parse_relation,
    with_relations,
)
from aggregation_hub.kinds.neighbours import MOST_PAIRS, batches, touching_pairs
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.model.values import PARSE_ERRORS, Values

MATCH_OVERLAP = 0.5
"""The least overlap at which two regions match: the IoU that PASCAL VOC made customary."""
_USUAL_NEIGHBOURS = 4
"""In matching two answers, a region is taken to touch at most this many, to size the batches."""
_FEW_REGIONS = 4
"""From here, the time to compare two answers grows with their regions."""
_MOST_REGIONS = 20_000
"""In one answer. Nobody draws this many, and matching five such answers takes several seconds."""


class Overlaps(NamedTuple):
    """Pairs of regions that overlap, by position, sorted by `one` and then by `other`."""

    one: IntArray
    other: IntArray
    overlap: FloatArray


class Regions(Values[tuple[R, ...]]):
    """A sorted tuple of regions per answer. Similarity is the F1 of same-label matches.

    A subclass writes `parse_region`, `region_to_json`, `overlap` and `fuse`, and gets the methods
    `majority` and `auto`. For speed it may also override `bounds`, `overlaps` and `fuse_groups`.
    """

    can_be_empty = True
    is_list = True

    @classmethod
    @abstractmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> R:
        """The region that a JSON object describes, without its attributes.

        If there is none, raises a `ValueError` that names it: "a polygon with two corners".
        """

    @classmethod
    @abstractmethod
    def region_to_json(cls, region: R) -> dict[str, Any]:
        """A new JSON object with a region's shape. Its label and attributes are added to it."""

    @abstractmethod
    def overlap(self, one: R, other: R) -> float:
        """How far two shapes coincide, whatever their labels, from 0 to 1. From 0.5 they match."""

    @abstractmethod
    def fuse(self, regions: Sequence[R], weights: FloatArray) -> R:
        """One shape out of several workers' versions of it, of which the first is the most central.

        Each has a positive weight. The result gets its label and attributes afterwards.
        """

    def bounds(self, regions: Sequence[R]) -> FloatArray | None:
        """A row of left, top, right and bottom around each region, or None if it is not known.

        Regions whose bounds do not touch must have no overlap, since they are never compared.
        """
        return None

    def overlaps(self, regions: Sequence[R], ones: IntArray, others: IntArray) -> FloatArray:
        """`overlap` of many pairs at once. `ones` and `others` are positions in `regions`."""
        pairs = zip(ones.tolist(), others.tolist(), strict=True)
        return np.array([self.overlap(regions[one], regions[two]) for one, two in pairs], float)

    def overlap_costs(self, regions: Sequence[R]) -> FloatArray:
        """For each region, as how many boxes it counts toward the limit on an item's pairs."""
        return np.ones(len(regions))

    def fuse_groups(self, groups: Sequence[Sequence[R]], weights: FloatArray | None) -> list[R]:
        """`fuse` of many groups at once, with all their weights end to end, or None in a vote."""
        offsets = _offsets(groups).tolist()
        weights = np.ones(offsets[-1]) if weights is None else weights
        return [
            self.fuse(group, weights[start:stop]) if len(group) > 1 else group[0]
            for group, (start, stop) in zip(groups, pairwise(offsets), strict=True)
        ]

    @classmethod
    def parse(cls, text: str) -> tuple[R, ...]:
        label, faults = cls.parse_leniently(text)
        if faults:
            raise ValueError(faults[0])
        return label

    @classmethod
    def parse_leniently(cls, text: str) -> tuple[tuple[R, ...], list[str]]:
        objects = parse_list(text)
        if len(objects) > _MOST_REGIONS:
            raise InputError(f"it has {len(objects):,} regions, and the limit is {_MOST_REGIONS:,}")
        regions: dict[int, R] = {}
        faults = []
        for position, fields in enumerate(objects):
            try:
                if "broken" in fields:
                    raise ValueError(fields["broken"])
                region = cls.parse_region(fields, parse_name(fields["label"]))
                regions[position] = parse_attributes(region, fields)
            except PARSE_ERRORS as error:
                faults.append(_fault_in_words(error))
        relations, loose_ends = _parse_relations(objects, regions)
        distinct = set(regions.values())
        if relations:
            distinct = {with_relations(region, relations[region]) for region in distinct}
        return tuple(sorted(distinct)), faults + ["a relation to no region"] * loose_ends

    @classmethod
    def to_json(cls, label: tuple[R, ...]) -> list[dict[str, Any]]:
        objects = [cls.region_to_json(region) | {"label": region.label} for region in label]
        if any(region.choices or region.attributes for region in label):
            positions = {bare(region): position for position, region in enumerate(label)}
            for fields, region in zip(objects, label, strict=True):
                fields.update(attributes_to_json(region, positions))
        return objects

    @classmethod
    def classes(cls, label: tuple[R, ...]) -> list[str]:
        return [region.label for region in label]

    @classmethod
    def describe(cls, label: tuple[R, ...], text: str | None = None) -> str:
        counts = Counter(cls.classes(label))
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))

    def compare(self, one: tuple[R, ...], other: tuple[R, ...]) -> float:
        return float(_Answers(self, [one, other]).match_f1(np.array([0]), np.array([1]))[0])

    def _compare_rows(self, other: Self) -> FloatArray:
        if type(self).compare is not Regions.compare:
            # The kind has a measure of its own, which matching in batches would pass over.
            return super()._compare_rows(other)
        is_shared = other.labels is self.labels
        codes = [self.codes, other.codes if is_shared else other.codes + len(self.labels)]
        used, places = np.unique(codes, return_inverse=True)
        labels = self.labels if is_shared else (*self.labels, *other.labels)
        answers = _Answers(self, [labels[code] for code in used.tolist()])
        ones, others = places.reshape(2, -1)
        sizes, other_sizes = np.diff(answers.offsets)[[ones, others]]
        touching = np.minimum(sizes * other_sizes, _USUAL_NEIGHBOURS * (sizes + other_sizes))
        scores = np.empty(len(self))
        for batch in batches(touching):
            scores[batch] = answers.match_f1(ones[batch], others[batch])
        return scores

    @classmethod
    def comparison_cost(cls, label: tuple[R, ...]) -> float:
        return max(len(label) / _FEW_REGIONS, 1.0)


def first_object(plain: Any) -> dict[str, Any]:
    """The object that a JSON list starts with, or an empty one if `plain` is anything else."""
    return plain[0] if isinstance(plain, list) and plain and isinstance(plain[0], dict) else {}


def _fault_in_words(error: Exception) -> str:
    """What is wrong with a region. Python's own messages would name no region."""
    if isinstance(error, KeyError):
        return f"a region without {error.args[0]}"
    is_named = isinstance(error, ValueError) and str(error).startswith(("a ", "an "))
    return str(error) if is_named else "a region that cannot be read"


def _parse_relations(
    objects: list[Any], regions: dict[int, R]
) -> tuple[defaultdict[R, list[Attribute]], int]:
    """The relations that stand on each region, and a count of those that cannot be read."""
    relations: defaultdict[R, list[Attribute]] = defaultdict(list)
    loose_ends = 0
    for position, region in regions.items():
        listed = objects[position].get(RELATIONS) or []
        for fields in listed if isinstance(listed, list) else [listed]:
            try:
                source, relation = parse_relation(fields, region, regions[fields["to"]])
                relations[source].append(relation)
            except PARSE_ERRORS:
                loose_ends += 1
    return relations, loose_ends


def overlaps_on_layers(kind: Regions[R], regions: Sequence[R], layers: IntArray) -> Overlaps:
    """The overlapping pairs of regions that have the same number in `layers`, each once."""
    everyone = np.arange(len(regions))
    return _measure(kind, regions, layers, everyone, everyone)


def overlaps_within(kind: Regions[R], groups: Sequence[Sequence[R]]) -> Iterator[Overlaps]:
    """For each group, its overlapping pairs, each once, by their positions in the group."""
    for batch in batches(np.diff(_offsets(groups)) ** 2):
        regions, offsets = list(chain.from_iterable(groups[batch])), _offsets(groups[batch])
        found = overlaps_on_layers(kind, regions, _group_of_region(offsets))
        cuts = np.searchsorted(found.one, offsets).tolist()
        for first, (start, stop) in zip(offsets[:-1].tolist(), pairwise(cuts), strict=True):
            own = slice(start, stop)
            yield Overlaps(found.one[own] - first, found.other[own] - first, found.overlap[own])


def overlaps_between(
    kind: Regions[R],
    groups: Sequence[Sequence[R]],
    other_groups: Sequence[Sequence[R]],
) -> Overlaps:
    """The overlapping pairs of a region of a group and one of the other group in the same place.

    Positions count through all the groups of their side, end to end.
    """
    regions, offsets = list(chain(*groups, *other_groups)), _offsets(groups)
    layers = np.concatenate([_group_of_region(offsets), _group_of_region(_offsets(other_groups))])
    ones, others = np.split(np.arange(len(regions)), offsets[-1:])
    found = _measure(kind, regions, layers, ones, others)
    return found._replace(other=found.other - offsets[-1])


def _measure(
    kind: Regions[R], regions: Sequence[R], layers: IntArray, ones: IntArray, others: IntArray
) -> Overlaps:
    """The pairs of one of `ones` and a later one of `others` that overlap.

    Only regions on the same layer and page are measured, and only if their bounds touch.
    """
    if not (len(ones) and len(others)):
        return Overlaps(ones[:0], others[:0], np.empty(0))
    pages = _codes(page_of(region) if region.attributes else 0 for region in regions)
    layers = (layers - layers.min()) * (pages.max() + 1) + pages
    ones, others = touching_pairs(_bounds(kind, regions), layers, ones, others)
    if (
        np.bincount(rank(layers)[0][ones], kind.overlap_costs(regions)[ones]).max(initial=0)
        > MOST_PAIRS
    ):
        raise InputError(
            "the regions that lie on top of each other are so detailed that they count as over "
            f"{MOST_PAIRS:,} pairs, which is too many to match. Split the item into several."
        )
    ones, others = ones[ones < others], others[ones < others]
    overlap = kind.overlaps(regions, ones, others) if len(ones) else np.empty(0)
    return Overlaps(ones[overlap > 0], others[overlap > 0], overlap[overlap > 0])


class _Answers(Generic[R]):
    """Some answers, whose regions are read once however many pairs each answer is in."""

    def __init__(self, kind: Regions[R], answers: Sequence[Sequence[R]]) -> None:
        self.kind, self.offsets = kind, _offsets(answers)
        self.regions = list(chain.from_iterable(answers))
        self.classes = _codes(
            (each.label, page_of(each) if each.attributes else 0) for each in self.regions
        )

    @cached_property
    def bounds(self) -> FloatArray:
        return _bounds(self.kind, self.regions)

    def match_f1(self, ones: IntArray, others: IntArray) -> FloatArray:
        """The F1 of the largest one-to-one matching of each of `ones` with its one of `others`."""
        # Only kinds of regions need scipy's graphs, which are slow to import.
        from scipy.sparse import csgraph, csr_array

        # A region takes a place in each pair that its answer is in.
        side_of_place, region_of_place = expand(self.offsets, np.concatenate([ones, others]))
        pair_of_place = side_of_place % len(ones)
        is_second = side_of_place >= len(ones)
        drawn = np.bincount(pair_of_place, minlength=len(ones))
        if is_second.all() or not is_second.any():
            return np.where(drawn, 0.0, 1.0)

        classes = self.classes[region_of_place]
        first, second = touching_pairs(
            self.bounds[region_of_place],
            pair_of_place * (classes.max() + 1) + classes,
            np.flatnonzero(~is_second),
            np.flatnonzero(is_second),
        )
        if not len(first):
            return np.where(drawn, 0.0, 1.0)
        match = self._overlaps(region_of_place[first], region_of_place[second]) >= MATCH_OVERLAP
        graph = csr_array((match[match], (first[match], second[match])), (len(is_second),) * 2)
        has_partner = csgraph.maximum_bipartite_matching(graph, perm_type="column") >= 0
        matches = np.bincount(pair_of_place, has_partner, len(ones))
        return np.where(drawn > 0, 2 * matches / drawn.clip(1), 1.0)

    def _overlaps(self, ones: IntArray, others: IntArray) -> FloatArray:
        """The kind is given only the regions of these pairs, since it may unpack all it gets."""
        places, used = rank(np.concatenate([ones, others]))
        regions = [self.regions[position] for position in used.tolist()]
        return self.kind.overlaps(regions, places[: len(ones)], places[len(ones) :])


def _bounds(kind: Regions[R], regions: Sequence[R]) -> FloatArray:
    """The kind's bounds or, if it has none, bounds that all touch."""
    bounds = kind.bounds(regions)
    return np.zeros((len(regions), 4)) if bounds is None else bounds


def _codes(names: Iterable[Hashable]) -> IntArray:
    """A number for each name, which is the same for equal ones."""
    code_of: dict[Hashable, int] = {}
    return np.array([code_of.setdefault(name, len(code_of)) for name in names], np.int64)


def _offsets(groups: Sequence[Sequence[Any]]) -> IntArray:
    """Where each group starts when they are laid end to end, and where the last one stops."""
    return np.cumsum([0, *map(len, groups)], dtype=np.int64)


def _group_of_region(offsets: IntArray) -> IntArray:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
