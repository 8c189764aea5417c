"""Finds a table's columns by the names that people give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from aggregation_hub import InputError, quoted, suggest

_USUAL: Mapping[str, Sequence[str]] = {
    "item": (
        "item task",
        "unit example sample instance document doc object stimulus",
        "id uid key",
        "question subject image img file filename url",
        "text sentence",
    ),
    "worker": (
        "worker annotator rater coder labeler labeller judge performer contributor completedby "
        "annotatedby labeledby labelledby",
        "user reviewer participant respondent assessor grader evaluator reader voter turker",
        "model llm expert person email emailaddress createdby",
    ),
    "label": (
        "label answer response annotation vote judgment judgement",
        "rating class category choice grade decision verdict",
        "score value output result tag",
    ),
}
"""Names for each role, in ranks. A name may go on with "s", "id", "name" or "email"."""

TRUTH = ("gold", "truth", "gold_label", "true_label", "ground_truth")
CONTENT = ("text", "sentence", "image", "url", "filename")
"""Names for what a worker is shown of an item."""

_LONGEST_NAME = 40
"""A longer cell is a text, and is not compared with the usual names."""
_LONGEST_ASIDE = 3
"""A name of more words, such as "What time is it?", is a question and no bookkeeping."""
_MAX_LISTED = 12

_KEY_ENDINGS = ("id", "idx", "index", "no", "nr", "num", "number")
_OCCASIONS = frozenset(
    (
        "batch",
        "hit",
        "round",
        "session",
        "version",
        "project",
        "job",
        "run",
        "wave",
        "group",
        "team",
    )
)
"""What tells apart the times at which one item was handed out, and not the items."""
_PLATFORMS = ("hitid", "assignmentid", "assignmentworkerid", "assignmentstatus", "leadtime")
_IDS_OF_TEXTS = ("commentid", "noteid", "feedbackid")
"""Comments and notes are also what workers label."""
_ASIDES = re.compile(
    r"\b(comments?|notes?|remarks?|feedback|confidence|duration|time|date|timestamp|status|submit)\b"
    r"|^(index|row|row id|column 1|unnamed 0|(annotation|answer|response|assignment|batch) id)$"
)


@lru_cache(maxsize=100_000)
def plain(name: str) -> str:
    """A name without its case, spaces and punctuation.

    >>> plain(" Worker_ID")
    'workerid'
    """
    return re.sub(r"[\W_]", "", normalize("NFKC", name).casefold())


def question_key(name: str) -> str:
    """What all spellings of one question's name have in common. Unlike `plain`, it keeps signs.

    >>> [question_key(name) for name in ("Is_it Red?", "C++", "1.1")]
    ['isitred', 'c++', '1.1']
    """
    name = normalize("NFKC", name).casefold().strip().rstrip("?:")
    return re.sub(r"(?<=[^\W\d])[\s_.-]{1,9}(?=\w)|(?<=\d)[\s_.-]{1,9}(?=[^\W\d])", "", name)


def words(name: str) -> list[str]:
    """A name's words, in lower case.

    >>> words("Input.tweetID_2")
    ['input', 'tweet', 'id', '2']
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_aside(name: str) -> bool:
    """Whether a column is a remark or bookkeeping, and so neither an item nor a label."""
    if plain(name) in _IDS_OF_TEXTS:
        return False
    return len(parts := words(name)) <= _LONGEST_ASIDE and bool(_ASIDES.search(" ".join(parts)))


def is_key(name: str) -> bool:
    """Whether a column's name could be that of an item's id, or of a part of it.

    >>> [is_key(name) for name in ("sent_no", "tweetID", "batch_id", "rater_id", "mood")]
    [True, True, False, False, False]
    """
    *before, last = words(name) or [""]
    if last not in _KEY_ENDINGS or is_aside(name) or not _OCCASIONS.isdisjoint(before):
        return False
    return not (with_role(before, "worker", slice(2)) or with_role(before, "label"))


@lru_cache(maxsize=100_000)
def _stem(name: str) -> str:
    # A second column of one name has a number added: by the loader, or by pandas.
    name = plain(re.sub(r" \(\d+\)$|\.\d+$", "", name))
    return name if name in _RANKS else re.sub(r"(?<=...)(ids?|names?|email|s)$", "", name)


_RANKS = {
    name: (role, rank)
    for role, ranks in _USUAL.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


def is_usual(name: str) -> bool:
    """Whether a cell reads like the name of a column that the hub knows."""
    return len(name) < _LONGEST_NAME and (_stem(name) in _RANKS or plain(name) in _PLATFORMS)


def with_role(columns: Iterable[str], role: str, ranks: slice = slice(None)) -> list[str]:
    """The columns with the best of the usual names for `item`, `worker` or `label`.

    `ranks` limits the names that count: `slice(1)` allows only the surest.
    """
    wanted = [(role, rank) for rank in range(len(_USUAL[role]))][ranks]
    found = {
        c: rank
        for c in columns
        if len(c) < _LONGEST_NAME and (rank := _RANKS.get(_stem(c))) in wanted
    }
    found = {column: rank for column, rank in found.items() if not is_aside(column)}
    return [column for column, rank in found.items() if rank == min(found.values())]


def named(columns: Iterable[str], *names: str) -> str | None:
    """The column with the first of `names` that there is, in any case and spelling."""
    by_plain = {plain(column): column for column in columns}
    return next((by_plain[plain(name)] for name in names if plain(name) in by_plain), None)


def prefixed(columns: Iterable[str], prefix: str) -> list[str]:
    """The columns that start with `prefix`, in any case."""
    return [column for column in columns if column.casefold().startswith(prefix.casefold())]


def matching(columns: Sequence[str], name: str) -> list[str]:
    """The columns that a flag could mean. It may leave out a prefix such as `Answer.`."""
    return (
        [column for column in columns if column == name]
        or [column for column in columns if plain(column) == plain(name) != ""]
        or [c for c in columns if plain(re.sub(r"^\w+[.:]", "", c)) == plain(name) != ""]
    )


def find(columns: Sequence[str], name: str, flag: str) -> str:
    """The column that `flag` names."""
    found = matching(columns, name)
    if not found:
        raise InputError(f"there is no column {quoted(name)} for {flag}. {suggest(name, columns)}")
    if len(found) > 1:
        raise InputError(f"{flag} {name} could mean {listed(found, 'or')}. Spell it exactly.")
    return found[0]


def find_all(columns: Sequence[str], names: Sequence[str], flag: str) -> list[str]:
    """The columns that `flag` names, where a comma separates names unless it is part of one."""
    split = (part for name in names for part in ([name] if name in columns else name.split(",")))
    return list(dict.fromkeys(find(columns, name.strip(), flag) for name in split))


def guess(columns: Sequence[str], role: str, ranks: slice = slice(None)) -> str | None:
    """The column with a usual name for `role`. Two of one rank are an error."""
    found = with_role(columns, role, ranks)
    if len(set(map(_stem, found))) == 1:
        # Of worker and worker_id, the id is safer. Of label and label_id, the name reads better.
        found = [c for c in found if plain(c).endswith("id") != (role == "label")] or found
    if len(found) > 1:
        raise InputError(
            f"{'two' if len(found) == 2 else len(found)} columns could hold the {role}, "
            f"{listed(found)}. Choose one with --{role}."
        )
    return found[0] if found else None


def listed(names: Sequence[str], joiner: str = "and") -> str:
    """Names for a message.

    >>> listed(["a", "b", "c"])
    '"a", "b" and "c"'
    """
    shown = [quoted(name) for name in names[:_MAX_LISTED]]
    if len(names) > _MAX_LISTED:
        shown.append(f"{len(names) - _MAX_LISTED:,} more")
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else "".join(shown)
