"""`aggregation-hub train`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.errors import InputError, RunError
from aggregation_hub.wording import quoted

if TYPE_CHECKING:
    from aggregation_hub.engine.runner import Runner
    from aggregation_hub.plugins.roles import TrainedModel


@click.command("train")
@click.option(
    "--out", metavar="FILE", required=True, type=_options.PATH, help="The model file to write."
)
@click.option(
    "--method", metavar="NAME", default="deepagg", show_default=True, help="The aggregator."
)
@_options.settings
@_options.reading
@_options.plugin_files
@_options.seed
def command(
    files: tuple[Path, ...],
    out: Path,
    method: str,
    options: dict[str, str],
    plugins: tuple[Path, ...],
    seed: int,
    **flags: Any,
) -> None:
    """Train a method on your answers and gold.

    The model is tested on gold that it was not trained on, and saved for the option `model`.
    """
    from aggregation_hub.api import files_spec
    from aggregation_hub.engine.runner import Runner

    _check_destination(out, [*files, flags["gold"], flags["config"], *plugins])
    chain = [{"use": method, "with": options}]
    spec = files_spec(files, _options.given(flags), chain=chain, seed=seed, plugins=plugins)
    with showing_progress() as progress:
        runner = Runner(spec, progress=progress)
        model = _train(runner)
    click.echo("\n".join([*model.summary, *(f"Warning: {warning}" for warning in runner.warnings)]))
    _save(model.content, out)
    click.echo(f"Wrote {out}. Use it with: --method {method} --set model={out}")


def _check_destination(out: Path, inputs: list[Path | None]) -> None:
    """Training takes a while, so what would stop the model from being saved is found first."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as model.safetensors.")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder. Create it, or give another --out.")
    if out.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"{out} is one of the inputs. Give --out another name.")


def _train(runner: "Runner") -> "TrainedModel":
    from aggregation_hub.plugins.blame import require
    from aggregation_hub.plugins.roles import Aggregator, TrainedModel

    questions = [each for each in runner.read().questions if len(each.gold)]
    if not questions:
        raise InputError("train needs answers with gold. Give a table of item,label with --gold.")
    if len(questions) > 1:
        names = ", ".join(quoted(each.question) for each in questions)
        raise InputError(
            f"a model learns one question, and {names} have gold. Choose with --label."
        )
    method = runner.spec.chain.steps(type(questions[0].values))[0]
    assert isinstance(method, Aggregator)
    with runner.blaming(method):
        model = method.train(questions[0], runner.context)
    require(method, isinstance(model, TrainedModel), "a TrainedModel")
    return model


def _save(content: bytes, out: Path) -> None:
    """Replaces `out` at once, since a scheduled run may be reading it."""
    try:
        with TemporaryDirectory(dir=out.parent) as folder:
            Path(folder, out.name).write_bytes(content)
            Path(folder, out.name).replace(out)
    except OSError as error:
        raise RunError(f"cannot write {out}: {error.strerror}.") from None
