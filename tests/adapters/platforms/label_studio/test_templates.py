"""Every template that the server offers, and the controls that none of them uses."""

import json

import pytest

import aggregation_hub
from aggregation_hub_adapters.formats.label_studio import parse_config, to_predictions
from examples.label_studio.server import TOKEN
from tests.adapters.editor import essence, filled_in
from tests.adapters.platforms.label_studio.projects import Project

pytestmark = pytest.mark.server

OPTIONS = '<{0} value="One"/><{0} value="Two"/>'
LABELS, CHOICES = OPTIONS.format("Label"), OPTIONS.format("Choice")
OTHER_CONTROLS = {
    "bare shapes": f"""<View><Image name="image" value="$image"/>
        <Labels name="kind" toName="image">{LABELS}</Labels>
        <Polygon name="outline" toName="image"/><Ellipse name="oval" toName="image"/>
        <KeyPoint name="dot" toName="image"/><Brush name="paint" toName="image"/>
        <Rating name="clarity" toName="image" perRegion="true"/>
        <Number name="count" toName="image" perRegion="true"/>
        <DateTime name="seen" toName="image" perRegion="true"/>
        <Taxonomy name="species" toName="image" perRegion="true">{CHOICES}</Taxonomy></View>""",
    "pages": f"""<View><Image name="pages" valueList="$pages"/>
        <RectangleLabels name="part" toName="pages">{LABELS}</RectangleLabels></View>""",
    "spans": f"""<View><Text name="text" value="$text"/><HyperText name="page" value="$html"/>
        <Paragraphs name="talk" value="$talk"/>
        <Taxonomy name="goods" toName="text" labeling="true">{CHOICES}</Taxonomy>
        <Labels name="names" toName="page">{LABELS}</Labels>
        <Labels name="acts" toName="talk">{LABELS}</Labels></View>""",
    "no toName": '<View><Text name="text" value="$text"/><Rating name="stars"/></View>',
}
REPEATER = """<View><Repeater on="$turns" indexFlag="{{n}}">
    <Text name="turn_{{n}}" value="$turns[{{n}}].text"/>
    <Choices name="act_{{n}}" toName="turn_{{n}}"><Choice value="One"/><Choice value="Two"/>
    </Choices></Repeater></View>"""


def test_three_annotators_who_agree_get_their_annotation_back_on_every_template(owner, tmp_path):
    templates = owner.call("GET", "templates/")["templates"]
    community = [each for each in templates if each.get("type") != "enterprise"]
    assert len(community) == 63
    export, config = tmp_path / "export.json", tmp_path / "config.xml"
    for template in community:
        data, results = filled_in(template["config"])
        annotations = [{"completed_by": user, "result": results} for user in (1, 2, 3)]
        export.write_text(json.dumps([{"id": 1, "data": data, "annotations": annotations}]))
        config.write_text(template["config"], "utf-8")

        run = aggregation_hub.aggregate(export, config=config)

        assert not run.dataset.details.skipped, template["title"]
        prediction = to_predictions(run, parse_config(template["config"]))["1"]
        assert essence(prediction["result"]) == essence(results), template["title"]
        assert prediction["score"] is not None, template["title"]


@pytest.mark.parametrize("name", OTHER_CONTROLS)
def test_controls_that_no_sample_has_are_pushed_as_they_were_drawn(proxy, owner, name):
    data, results = filled_in(OTHER_CONTROLS[name])
    project = push(proxy.url, owner, OTHER_CONTROLS[name], data, results)
    (prediction,) = project.predictions()
    assert essence(prediction["result"]) == essence(results)


def test_each_copy_in_a_repeater_is_pushed(proxy, owner):
    results = [
        {"id": name, "from_name": f"act_{n}", "to_name": f"turn_{n}", "type": "choices"}
        | {"value": {"choices": [name]}}
        for n, name in enumerate(["Two", "One"])
    ]
    project = push(
        proxy.url, owner, REPEATER, {"turns": [{"text": "Hi"}, {"text": "Bye"}]}, results
    )
    (prediction,) = project.predictions()
    assert essence(prediction["result"]) == essence(results)


def push(url, owner, xml, data, results):
    """A project whose one task has these results by two annotators, after a sync."""
    annotations = [
        {"completed_by": owner.user(name), "result": results, "ground_truth": False}
        for name in ("ana", "ben")
    ]
    tasks = [{"data": data, "annotations": annotations}]
    project = Project(owner, owner.create_project("Controls", xml, tasks))
    connection = {"url": url, "project": project.id, "token": TOKEN}
    aggregation_hub.run(
        {
            "source": {"use": "label_studio", "with": connection},
            "sinks": [{"use": "label_studio", "with": {"reliability": "off"}}],
        }
    )
    return project
