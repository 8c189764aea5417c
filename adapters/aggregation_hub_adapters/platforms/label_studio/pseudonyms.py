"""Names for annotators that stay the same, and that other users of the server cannot work out."""

import hmac
from collections.abc import Iterable

from aggregation_hub import Context
from aggregation_hub_adapters.platforms.label_studio import state


def pseudonyms(workers: Iterable[str], token: str, context: Context) -> dict[str, str]:
    """Each worker's pseudonym. It changes only if both the token and the state folder do."""
    kept = state.recall("pseudonyms", context)
    if kept is None:
        kept = {"key": hmac.digest(token.encode(), b"pseudonyms", "sha256").hex()}
        state.keep("pseudonyms", kept, context)
    key = bytes.fromhex(kept["key"])
    return {
        worker: f"annotator-{hmac.digest(key, worker.encode(), 'sha256').hex()[:8]}"
        for worker in workers
    }
