import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation_hub import InputError
from aggregation_hub_adapters.export.conll import tag_tokens

FILE = Path("out/export/label.conll")


def span(start, end, label):
    return {"start": start, "end": end, "label": label}


@given(st.text("ab .,-\n東", min_size=1), st.data())
def test_no_span_is_lost_to_tokenising(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    tagged = list(tag_tokens(text, [span(start, end, "X")]))
    assert "".join(token for token, _ in tagged) == "".join(text.split())
    assert "".join(token for token, tag in tagged if tag != "O") == "".join(text[start:end].split())


def test_nested_spans_are_counted_and_named(export):
    spans = [span(0, 15, "ORG"), span(8, 15, "LOC")]
    result = export("conll", {"a": spans}, "spans", {"a": {"text": "Bank of England rose."}})
    assert FILE.read_text("utf-8") == "Bank B-ORG\nof I-ORG\nEngland I-ORG\nrose O\n. O\n"
    assert any("1 span" in each and '"England" in item "a"' in each for each in result.warnings)


def test_spans_without_their_text_are_refused_before_anything_is_written(export):
    with pytest.raises(InputError, match="item,text with --items"):
        export("conll", {"a": [span(0, 3, "PER")]}, "spans")
    assert not Path("out").exists()


@pytest.mark.slow
def test_spacy_converts_it_with_every_span_and_the_negative_example(export):
    import spacy
    from spacy.tokens import DocBin

    texts = {"a": "A New York-based firm.", "b": "Nothing here.", "c": "See\n\nRome, Paris"}
    labels = {
        "a": [span(2, 10, "Big place")],
        "b": [],
        "c": [span(5, 9, "LOC"), span(11, 16, "LOC")],
    }
    export("conll", labels, "spans", {item: {"text": text} for item, text in texts.items()})
    subprocess.run([sys.executable, "-m", "spacy", "convert", FILE, ".", "-n", "1"], check=True)
    documents = DocBin().from_disk("label.spacy").get_docs(spacy.blank("en").vocab)
    assert [[(each.text, each.label_) for each in document.ents] for document in documents] == [
        [("New York", "Big_place")],
        [],
        [("Rome", "LOC"), ("Paris", "LOC")],
    ]
