"""What the adapter keeps between runs, as versioned JSON in the spec's state folder."""

import json

from aggregation_hub import Context
from aggregation_hub_adapters.platforms.label_studio.client import Json

VERSION = 1


def recall(name: str, context: Context) -> Json | None:
    """What was kept under `name`, unless it is missing, damaged or of another version."""
    if context.state_folder is None:
        return None
    try:
        kept = json.loads((context.state_folder / f"label-studio-{name}.json").read_bytes())
        return dict(kept["content"]) if kept["version"] == VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def keep(name: str, content: Json, context: Context) -> None:
    """Replaces what is kept under `name`, all at once. Only its owner can read it."""
    if context.state_folder is None or context.dry_run:
        return
    context.state_folder.mkdir(parents=True, exist_ok=True)
    partial = context.state_folder / f"label-studio-{name}.partial"
    partial.touch(mode=0o600)
    partial.write_text(json.dumps({"version": VERSION, "content": content}), "utf-8")
    partial.replace(partial.with_suffix(".json"))


def forget(name: str, context: Context) -> None:
    """Removes what is kept under `name`. Only a change that is being applied may call this."""
    if context.state_folder is not None:
        (context.state_folder / f"label-studio-{name}.json").unlink(missing_ok=True)
