"""The kind `text`: a transcription, or any free text."""

from rapidfuzz.distance import Levenshtein

from aggregation_hub.model.values import Values


class Texts(Values[str]):
    """One text per answer. Similarity is 1 less the share of characters to edit, in any case."""

    kind = "text"
    expects = "text"

    @classmethod
    def parse(cls, text: str) -> str:
        return text.strip()

    def compare(self, one: str, other: str) -> float:
        return Levenshtein.normalized_similarity(one.casefold(), other.casefold())
