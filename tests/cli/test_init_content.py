from pathlib import Path

import pandas as pd
import pytest

from aggregation_hub.spec import load_spec

ROWS = pd.DataFrame({"item": [1, 1, 2, 2], "worker": list("abab"), "label": list("xxyy")})
LINK = "https://example.com/pictures/with/a/long/address/1.png"


@pytest.mark.parametrize("text", ["My parcel has not come yet.", "我的包裹还没有到" * 3])
def test_init_suggests_the_items_text_as_content(hub, text):
    ROWS.assign(image=LINK, body=text, batch="first one").to_csv("answers.csv", index=False)
    hub("init", "answers.csv")
    spec = Path("hub.yaml")
    spec.write_text(spec.read_text("utf-8").replace("# content:", "content:"), "utf-8")
    assert load_spec(spec).content_for("label") == "body"


def test_links_and_short_notes_are_no_content(hub):
    ROWS.assign(image=LINK, batch="first one").to_csv("answers.csv", index=False)
    hub("init", "answers.csv")
    assert "content" not in Path("hub.yaml").read_text("utf-8")
