"""The conventions and the traps of single controls."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from aggregation_hub import InputError, Question, aggregate
from aggregation_hub_adapters.formats.label_studio import parse_config, to_predictions
from aggregation_hub_adapters.formats.label_studio.controls import brush_runs

TEXT = '<Text name="o" value="$text"/>'
COMPLAINT = f"""<View>{TEXT}
  <Choices name="complaint" toName="o"><Choice value="Yes" alias="y"/><Choice value="No"/></Choices>
  <View visibleWhen="choice-selected" whenTagName="complaint" whenChoiceValue="Yes">
    <Choices name="reason" toName="o" choice="multiple"><Choice value="Late"/></Choices>
  </View><TextArea name="notes" toName="o"/></View>"""
NO = [{"from_name": "complaint", "type": "choices", "value": {"choices": ["No"]}}]
LATE = [
    {"from_name": "complaint", "type": "choices", "value": {"choices": ["y"]}},
    {"from_name": "reason", "type": "choices", "value": {"choices": ["Late"]}},
]
SQUARE = [[10, 10], [40, 10], [40, 40], [10, 40]]


def result(name, control_type, id=None, **value):
    size = {"original_width": 200, "original_height": 100}
    return {
        "id": id,
        "from_name": name,
        "to_name": "o",
        "type": control_type,
        "value": value,
    } | size


@pytest.fixture
def run(tmp_path):
    """Aggregates tasks, each given as the results of its annotations, with `majority`."""

    def run(*tasks, xml=None, data=None, **options):
        export = [
            {
                "id": number,
                "data": data[number - 1] if data else {"text": "The hose leaks."},
                "annotations": [
                    {"completed_by": n, "result": each} for n, each in enumerate(own, 1)
                ],
            }
            for number, own in enumerate(tasks, 1)
        ]
        (tmp_path / "export.json").write_text(json.dumps(export))
        if xml:
            options["config"] = tmp_path / "config.xml"
            options["config"].write_text(xml)
        return aggregate(tmp_path / "export.json", method="majority", **options)

    return run


def labels(run, question):
    own = run.questions[question]
    values = own.consensus.values
    return dict(zip(own.annotations.item_ids, map(values.to_json, values), strict=True))


def pushed(run, item="1"):
    return to_predictions(run, run.dataset.details)[item]


def test_a_hidden_control_has_no_vote_and_no_consensus_against_its_parent(run):
    found = run([NO, NO, LATE], [LATE, LATE, NO], xml=COMPLAINT)
    assert labels(found, "complaint") == {"1": "No", "2": "y"}
    assert labels(found, "reason") == {"2": ["Late"]}
    # The annotator who said No was not asked, so did not vote for "no reason".
    assert found.questions["reason"].annotations.answers_per_item.tolist() == [2]
    assert found.record["dropped"]["hidden by the consensus on another question"] == 1
    assert [each["from_name"] for each in pushed(found)["result"]] == ["complaint"]


def test_a_decision_on_the_parent_shows_or_hides_its_child(run):
    decisions = pd.DataFrame({"item": ["1", "2"], "question": "complaint", "decision": ["y", "No"]})
    found = run([NO, NO, LATE], [LATE, LATE, NO], xml=COMPLAINT, decisions=decisions)
    assert labels(found, "reason") == {"1": ["Late"]}


def test_a_control_that_the_consensus_hides_everywhere_is_left_out_with_a_warning(run):
    found = run([NO, NO, LATE], xml=COMPLAINT)
    assert list(found.questions) == ["complaint"]
    assert any('hides "reason"' in warning for warning in found.warnings)


def test_a_control_can_be_shown_by_an_option_that_is_not_picked(run):
    xml = COMPLAINT.replace("choice-selected", "choice-unselected").replace(
        'Value="Yes"', 'Value="No"'
    )
    assert labels(run([NO, NO, LATE], [LATE, LATE, NO], xml=xml), "reason") == {"2": ["Late"]}


@pytest.mark.parametrize("xml", [COMPLAINT, None])
def test_notes_that_few_fill_in_are_comments_unless_they_are_asked_for(run, xml):
    tasks = [NO, NO, [*NO, result("notes", "textarea", text=["Sarcasm?"])]], [NO, NO, NO]
    found = run(*tasks, xml=xml)
    assert list(found.questions) == ["complaint"]
    assert found.dataset.comments.to_numpy().tolist() == [["1", "3", "notes", "Sarcasm?"]]
    assert labels(run(*tasks, xml=xml, label="notes"), "notes") == {"1": "Sarcasm?"}


@pytest.mark.slow
def test_a_comment_on_a_settled_item_is_in_the_report_and_in_a_table(run, tmp_path):
    noted = [*NO, result("notes", "textarea", text=["<b>Sarcasm?</b>"])]
    found = run([NO, NO, noted], [LATE, LATE, LATE], xml=COMPLAINT, out=tmp_path / "out")
    assert "1" not in set(found.review["item"])
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert re.search(r"(?s)<h2>Comments .*The hose leaks\..*&lt;b&gt;Sarcasm\?", report)
    table = (tmp_path / "out" / "comments.csv").read_text("utf-8")
    assert table == "item,worker,question,text\n1,3,notes,<b>Sarcasm?</b>\n"


def test_a_box_that_is_rarely_needed_but_agreed_on_is_a_question(run):
    fixed = [*NO, result("notes", "textarea", text=["The horse leaks."])]
    found = run([fixed, fixed], [NO, NO], [NO, NO], xml=COMPLAINT)
    assert labels(found, "notes") == {"1": "The horse leaks."}


def test_rows_are_voted_on_one_by_one_and_pushed_as_rows(run):
    rows = (["plums", "figs", "pears"], ["figs", "plums"], ["kale", "pears", "figs"])
    found = run([[result("fruit", "textarea", text=each)] for each in rows])
    assert pushed(found)["result"][0]["value"] == {"text": ["figs", "pears", "plums"]}


def test_rows_that_seldom_match_exactly_are_one_text(run):
    rows = (["a red van", "it turns"], ["a red van.", "it turns."], ["one red van", "It turns"])
    found = run([[result("story", "textarea", text=each)] for each in rows])
    assert found.questions["story"].annotations.kind == "text"


def test_no_score_is_claimed_for_a_task_with_a_part_that_was_not_aggregated(run):
    curve = result("curve", "vectorlabels", vertices=[])
    box = result("box", "rectanglelabels", x=1, y=1, width=9, height=9, rectanglelabels=["A"])
    found = run([[curve], [curve]], [[curve, box], [box]], [[box], [box]])
    predictions = to_predictions(found, found.dataset.details)
    assert {item: each["score"] for item, each in predictions.items()} == {"2": None, "3": 1.0}


@pytest.mark.parametrize(
    ("broken", "named"),
    [
        ({"points": SQUARE[:2], "polygonlabels": ["Pond"]}, "corners"),
        ({"points": SQUARE}, "no label"),
        ({"polygonlabels": ["Pond"]}, "missing or damaged"),
    ],
)
def test_a_broken_region_is_named_and_the_rest_of_its_annotation_votes(run, broken, named):
    roof = result("shape", "polygonlabels", points=SQUARE, polygonlabels=["Roof"])
    found = run([[result("shape", "polygonlabels", **broken), roof], [roof], []])
    assert [each["label"] for each in labels(found, "shape")["1"]] == ["Roof"]
    assert found.record["dropped"] == {"broken region": 1}
    assert any(named in warning for warning in found.warnings)


@pytest.mark.parametrize(
    "damage", [lambda rle: rle[:-3], lambda rle: [255, *rle[1:]], lambda _: 10**12]
)
def test_a_damaged_brush_costs_only_itself(run, damage):
    rle = brush_runs.encode([5000, 3000, 12000], 200, 100)
    good, bad = (
        result("m", "brushlabels", rle=each, brushlabels=["A"]) for each in (rle, damage(rle))
    )
    found = run([[good, bad], [good]])
    assert labels(found, "m")["1"][0]["rle"] == {"size": [100, 200], "counts": [5000, 3000, 12000]}
    assert any("a damaged brush" in warning for warning in found.warnings)


def test_a_decision_that_its_control_cannot_draw_is_named(run):
    rle = brush_runs.encode([5000, 3000, 12000], 200, 100)
    outline = json.dumps([{"points": SQUARE, "label": "A"}])
    decisions = pd.DataFrame({"item": ["1"], "decision": [outline]})
    found = run([[result("m", "brushlabels", rle=rle, brushlabels=["A"])]], decisions=decisions)
    with pytest.raises(InputError, match=r'"m" cannot show the label of item "1".*"rle"'):
        pushed(found)


@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_a_brush_means_the_same_pixels_to_us_and_to_label_studio(mask):
    from label_studio_sdk.converter.brush import decode_rle, mask2rle

    height, width = mask.shape
    counts = brush_runs.decode(mask2rle(mask.astype(np.uint8) * 255), width, height)
    assert (np.repeat(np.arange(len(counts)) % 2, counts) == mask.T.ravel()).all()
    theirs = decode_rle(brush_runs.encode(counts, width, height)).reshape(height, width, 4)
    assert (theirs == 255 * mask[:, :, None]).all()


def test_a_span_loses_its_spaces_and_one_beyond_the_text_is_broken(run):
    xml = f'<View>{TEXT}<Labels name="l" toName="o"><Label value="A"/></Labels></View>'
    marks = [[result("l", "labels", start=a, end=b, labels=["A"]) for a, b in ((3, 9), (9, 99))]]
    found = run(marks, xml=xml)
    assert labels(found, "l") == {"1": [{"start": 4, "end": 8, "label": "A"}]}
    assert any("beyond its text" in warning for warning in found.warnings)


def test_a_span_in_a_dialogue_counts_code_points_and_goes_back_as_utf_16(run):
    value = {"start": "1", "end": "1", "startOffset": 3, "endOffset": 8, "text": "there"}
    data = [{"talk": [{"text": "👋👋"}, {"text": "👋 there"}]}]
    found = run([[result("act", "paragraphlabels", paragraphlabels=["A"], **value)]], data=data)
    assert labels(found, "act") == {"1": [{"start": 5, "end": 10, "label": "A"}]}
    assert pushed(found)["result"][0]["value"] == value | {"paragraphlabels": ["A"]}


def test_an_arrow_to_the_left_is_the_same_relation_turned_round(run):
    spans = [result("l", "labels", id=str(at), start=at, end=at + 3, labels=["A"]) for at in (0, 9)]
    right = {"type": "relation", "from_id": "0", "to_id": "9", "direction": "right"}
    left = {"type": "relation", "from_id": "9", "to_id": "0", "direction": "left"}
    found = run([[*spans, right], [left, *spans[::-1]], spans])
    first, second, arrow = pushed(found)["result"]
    assert first["value"]["start"] == 0
    assert arrow == right | {"from_id": first["id"], "to_id": second["id"]}


def test_a_track_that_is_left_on_lasts_to_the_end_of_the_video(run):
    frame = {"frame": 5, "enabled": True, "x": 1, "y": 1, "width": 9, "height": 9}
    track = result(
        "t", "videorectangle", sequence=[frame], framesCount=48, duration=2, labels=["A"]
    )
    sequence = pushed(run([[track]]))["result"][0]["value"]["sequence"]
    assert [(each["frame"], each["enabled"]) for each in sequence] == [(5, True), (48, False)]


def test_a_track_has_a_class_of_any_labels_on_its_video_and_no_other(run):
    xml = """<View><Video name="o" value="$text"/><VideoRectangle name="t" toName="o"/>
      <Labels name="pets" toName="o"><Label value="Cat"/></Labels>
      <Labels name="toys" toName="o"><Label value="Ball" alias="b"/></Labels></View>"""
    frame = {"frame": 5, "enabled": False, "y": 1, "width": 9, "height": 9}
    tracks = [
        result("t", "videorectangle", sequence=[frame | {"x": x}], labels=[name])
        for x, name in ((1, "Cat"), (30, "Ball"), (60, "Kite"))
    ]
    found = run([tracks], xml=xml)
    assert sorted(each["label"] for each in labels(found, "t")["1"]) == ["Cat", "b"]
    assert any('"Kite"' in warning for warning in found.warnings)


def test_boxes_and_polygons_in_one_project_are_both_pushed_and_both_scored(run):
    box = result("box", "rectanglelabels", x=1, y=1, width=9, height=9, rectanglelabels=["A"])
    roof = result("shape", "polygonlabels", points=SQUARE, polygonlabels=["Roof"])
    found = run([[box, roof]] * 3, [[roof], [roof], []])
    assert [each["from_name"] for each in pushed(found)["result"]] == ["box", "shape"]
    assert [each["from_name"] for each in pushed(found, "2")["result"]] == ["shape"]
    assert pushed(found, "2")["score"] < pushed(found)["score"]


def test_one_frame_on_a_timeline_is_a_segment_of_length_one(run):
    found = run(
        [[result("t", "timelinelabels", ranges=[{"start": 6, "end": 6}], timelinelabels=["A"])]]
    )
    assert labels(found, "t") == {"1": [{"start": 6, "end": 7, "label": "A"}]}
    assert pushed(found)["result"][0]["value"]["ranges"] == [{"start": 6, "end": 6}]


def test_boxes_on_different_pages_do_not_match(run):
    box = result("b", "rectanglelabels", x=1, y=1, width=9, height=9, rectanglelabels=["A"])
    found = run([[box | {"item_index": page} for page in pages] for pages in ([0, 1], [0], [0, 2])])
    assert [each["item_index"] for each in pushed(found)["result"]] == [0]


def test_an_entry_that_has_left_its_list_is_not_pushed(run):
    xml = '<View><List name="o" value="$hits"/><Ranker name="r" toName="o"/></View>'
    data = [{"hits": [{"id": 1}, {"id": 3}]}]
    found = run([[result("r", "ranker", ranker={"r": ["3", "2", "1"]})]], xml=xml, data=data)
    assert pushed(found)["result"][0]["value"] == {"ranker": {"r": ["3", "1"]}}


def test_a_task_is_asked_only_the_copies_of_a_repeater_that_it_has(run):
    xml = """<View><Repeater on="$turns"><Text name="o{{idx}}" value="$turns[{{idx}}].text"/>
      <Labels name="l{{idx}}" toName="o{{idx}}"><Label value="A"/></Labels></Repeater></View>"""
    data = [{"turns": [{"text": "Hi"}]}, {"turns": [{"text": "Hi"}, {"text": "Bye now"}]}]
    found = run([[]], [[result("l1", "labels", start=0, end=3, labels=["A"])]], xml=xml, data=data)
    assert labels(found, "l0") == {"1": [], "2": []}
    assert list(labels(found, "l1")) == ["2"]
    (span,) = pushed(found, "2")["result"]
    assert (span["to_name"], span["value"]["text"]) == ("o1", "Bye")


def test_the_dataset_says_what_annotators_saw(run):
    xml = COMPLAINT.replace("<View>", '<View><Image name="photo" value="$photo"/>', 1)
    display = run([NO], xml=xml).dataset.displays["complaint"]
    assert list(display.media.items()) == [("text", "text"), ("photo", "image")]
    assert display.names == {"y": "Yes"}


def test_a_flat_export_links_a_shape_to_its_label_by_their_place(read):
    box = {"x": 1, "y": 2, "width": 9, "height": 9, "rotation": 0}
    other = box | {"x": 50}
    named = [other | {"labels": ["B"]}, box | {"labels": ["A"]}]
    row = {"id": 1, "box": [box, other], "kind": named, "annotator": 1, "annotation_id": 1}
    (annotations,) = read({"a.json": json.dumps([row])}).questions
    assert [(each.x, each.label) for each in annotations.values[0]] == [(1, "A"), (50, "B")]


def test_a_flat_export_has_a_single_nested_choice_as_a_bare_path(read, tmp_path):
    xml = f'<View>{TEXT}<Choices name="aisle" toName="o" allowNested="true"/></View>'
    (tmp_path / "config.xml").write_text(xml)
    table = 'id,annotator,annotation_id,aisle\n1,1,1,"[""Garden"", ""Hose""]"\n'
    (annotations,) = read(table, config="config.xml").questions
    assert list(annotations.values) == [(("Garden", "Hose"),)]


def test_rows_can_be_named_a_list_in_a_spec(read):
    export = [
        {"id": 1, "data": {}, "annotations": [{"result": [result("t", "textarea", text=["a"])]}]}
    ]
    (annotations,) = read({"a.json": json.dumps(export)}, {"t": Question("multilabel")}).questions
    assert list(annotations.values) == [("a",)]


def test_a_config_that_is_nested_too_deep_is_refused():
    with pytest.raises(InputError, match="nested more than 200 deep"):
        parse_config("<View>" * 2000 + "</View>" * 2000)
