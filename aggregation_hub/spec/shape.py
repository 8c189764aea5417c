"""The keys of a spec, format version 1."""

import traceback
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    PlainValidator,
    ValidationError,
)
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub.errors import InputError, RunError, suggest
from aggregation_hub.model.review import DEFAULT_EPSILON, DEFAULT_TARGET
from aggregation_hub.plugins.documented import Documented
from aggregation_hub.plugins.roles import SpecPath, SpecPathOrUrl
from aggregation_hub.spec.document import Document, Location
from aggregation_hub.spec.schedule import Schedule

VERSION = 1

Model = TypeVar("Model", bound=BaseModel)


class _Keys(Documented):
    model_config = ConfigDict(extra="forbid")


class _Use(_Keys):
    use: str
    """The plugin's name."""
    options: dict[str, Any] = Field(default={}, alias="with")
    """The plugin's options."""


Use = Annotated[_Use, BeforeValidator(lambda use: {"use": use} if isinstance(use, str) else use)]


class QuestionKeys(_Keys):
    kind: str | None = None
    """The kind of answer, where the source cannot tell."""
    items: tuple[str, str] | None = None
    """The two fields or columns that name a pair's members."""
    alike: str | None = None
    """For the kind similarity, the label that means alike."""
    content: str | None = None
    """The field of the items' data that holds their text, or a JSON list of numbers."""
    chain: list[Use] | None = None
    """Replaces the spec's chain for this question."""


def _listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


class ReviewKeys(_Keys):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    reviewers: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """The people whose latest answer on an item is final."""
    decisions: SpecPathOrUrl | SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    """A table of item and decision, such as review.csv filled in."""
    target: float = Field(default=DEFAULT_TARGET, gt=0, le=1)
    """How often the settled labels are to be right, from 0 to 1."""
    max_answers: int = Field(default=0, ge=0)
    """Ask for more answers on a doubtful item, up to this many in all. By default, ask for none."""
    audit: float = Field(default=0.0, ge=0, le=1)
    """The share of all items that goes to a reviewer as a random check, from 0 to 1."""
    epsilon: float = Field(default=DEFAULT_EPSILON, ge=0, le=1)
    """How far a model may trail a person and still replace them, for being so much cheaper."""


class RequireKeys(_Keys):
    alpha: float | None = Field(default=None, ge=-1, le=1)
    """The least agreement among the workers, as Krippendorff's alpha."""
    accuracy: float | None = Field(default=None, ge=0, le=1)
    """The least accuracy of the labels, from 0 to 1: on gold and audits, or else as estimated."""
    done: float | None = Field(default=None, ge=0, le=1)
    """The least share of labels that are gold, decided or settled, from 0 to 1."""


class ThreadsKeys(_Keys):
    count: int | None = Field(default=None, gt=0)
    """How many threads to use. By default, one per core."""


class DaskKeys(_Keys):
    address: str | None = None
    """The scheduler's address, as tcp://HOST:8786. By default, the one in Dask's configuration."""
    timeout: float = Field(default=10, gt=0, allow_inf_nan=False)
    """How many seconds to wait for the scheduler, and then for its first Dask worker."""
    answers_per_partition: int | None = Field(default=None, gt=0)
    """By default a million, or fewer if the labels are long, but ten for each worker at least."""


class _UseThreads(_Keys):
    use: Literal["threads"]
    options: ThreadsKeys = Field(default_factory=ThreadsKeys, alias="with")


class _UseDask(_Keys):
    use: Literal["dask"]
    options: DaskKeys = Field(default_factory=DaskKeys, alias="with")


_ExecutorSchema = Literal["threads", "dask"] | _UseThreads | _UseDask
# `read_executor` checks the value, since pydantic would report a fault for each alternative.
_Executor = Annotated[Any, PlainValidator(lambda given: given, _ExecutorSchema)]


class SpecKeys(_Keys):
    version: int = VERSION
    """The version of the spec's format."""
    name: str | None = None
    """A name for summaries and the history. By default, the file's."""
    seed: int = Field(default=0, ge=0)
    """Where all randomness starts."""
    plugins: list[SpecPath] = Field(default=[])
    """Local Python files of plugins."""
    source: Use
    """Where the answers come from."""
    chain: list[Use] = Field(default_factory=lambda: [_Use(use="auto")])
    """Filters and aggregators, ending in an aggregator, and then at most one grouper."""
    content: str | None = None
    """The field of the items' data to learn from, for each question that names none itself."""
    models: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """The workers that are models, beside those whose name starts with `model:`."""
    questions: dict[str, QuestionKeys] = Field(default={})
    """Settings for single questions, by name."""
    review: ReviewKeys = Field(default_factory=ReviewKeys)
    """Who decides doubtful items, and when a label is good enough."""
    require: RequireKeys = Field(default_factory=RequireKeys)
    """What each question must reach. Otherwise the run ends with exit status 3."""
    sinks: list[Use] = Field(default=[])
    """Where the results go."""
    executor: _Executor = "threads"
    """Where the work is done: on this machine's threads, or on a Dask cluster."""
    schedule: Schedule | None = None
    """When `aggregation-hub schedule` runs the spec."""


_SECTIONS: dict[str, type[BaseModel]] = {
    "schedule": Schedule,
    "review": ReviewKeys,
    "require": RequireKeys,
}


def validate(
    model: type[Model],
    content: Mapping[str, Any],
    document: Document,
    at: Location = (),
    of: str = "",
) -> Model:
    """Builds `model`, or raises an error about the first thing wrong.

    `of` names the plugin whose options these are. No message repeats a value: it may be secret.
    """
    try:
        return model.model_validate(content, context={"folder": document.folder})
    except InputError as error:
        raise document.error(at, str(error)) from None
    except ValidationError as error:
        # A misspelt key also makes the right one go missing, and is the better thing to report.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    except Exception as error:
        # Its text may quote an option, and the secrets among those are not known yet.
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise RunError(
            f'the plugin "{of}" failed on its options: '
            f"{type(error).__name__} ({place.filename}:{place.lineno})"
        ) from None
    keys = [part for part in fault["loc"] if isinstance(part, str) and part.isidentifier()]
    noun, owner = ("option", f" of {of}") if of else ("key", "")
    problem = fault["msg"].removeprefix("Value error, ").rstrip(".") or "it is not valid"
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        message = f'unknown {noun} "{key}"{owner}. {suggest(key, _known_keys(model, fault["loc"]))}'
    elif fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        message = f'the {noun} "{keys[-1]}"{owner} is missing.'
    elif fault["type"] == "missing":
        message = f'the {noun} "{keys[-1]}"{owner} has too few entries.'
    elif fault["type"] in ("model_type", "dict_type"):
        last = fault["loc"][-1]
        what = f'each entry of "{keys[-1]}"' if isinstance(last, int) else f'"{last}"'
        message = f"{what}{owner} should hold keys with values, such as `name: value`."
    elif fault["type"] == "list_type":
        message = f'the {noun} "{keys[-1]}"{owner} should be a list. Put it in [brackets].'
    elif keys:
        message = f'the {noun} "{keys[0 if of else -1]}"{owner}: {problem[0].lower()}{problem[1:]}.'
    else:
        message = f"{of}: {problem}." if of else f"{problem}."
    raise document.error((*at, *fault["loc"]), message)


def _known_keys(model: type[BaseModel], at: Location) -> list[str]:
    if model is SpecKeys and len(at) > 1:
        in_question = at[0] == "questions" and len(at) == 3
        model = QuestionKeys if in_question else _SECTIONS.get(str(at[0]), _Use)
    return [field.alias or name for name, field in model.model_fields.items()]
