"""The sink old_sink."""

from functools import partial

from aggregation_hub import Change, Context, RunResult, Sink, SpecPath, hookimpl


class OldSinkSink(Sink):
    """Writes the labels to one JSON file."""

    name = "old_sink"

    path: SpecPath
    """The file to write."""

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        # Only a Change may write. A dry run lists the changes, and applies none.
        labels = result.consensus[["item", "question", "label", "confidence"]]
        text = labels.to_json(orient="records", indent=2)
        if self.path.is_file() and self.path.read_text("utf-8") == text:
            return []
        return [Change(f"{self.path} ({len(labels):,} labels)", partial(self._write, text))]

    def _write(self, text: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{self.path.name}.draft")
        draft.write_text(text, "utf-8")
        draft.replace(self.path)  # A reader never sees half a file.


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [OldSinkSink]
