import re

from aggregation_hub.testing import simulate_choices


def test_routing_is_as_accurate_as_five_answers_each_for_far_fewer(hub):
    crowd = simulate_choices(items=1000, workers=12, answers_per_item=8, accuracy=(0.7, 0.9))
    crowd.answers.to_csv("answers.csv", index=False)
    crowd.truth.rename_axis("item").rename("label").to_csv("truth.csv")
    flags = ("--gold", "truth.csv", "--method", "dawid_skene", "--target", 0.98)
    output = hub("simulate-budget", "answers.csv", *flags).stdout
    plans = {
        name.strip(): (float(answers), float(accuracy))
        for name, answers, accuracy in re.findall(r"(?m)^(.+)  (\d\.\d\d) +\d+% +([\d.]+)%", output)
    }
    even, routed = plans["5 on every item"], plans["Routed from 2 up to 8, target 0.98"]
    assert even[0] == 5
    assert routed[0] < 0.75 * 5
    assert routed[1] > even[1] - 0.5 > plans["2 on every item"][1]


def test_without_gold_it_says_that_it_measures_only_agreement(hub, team):
    team.answers.to_csv("answers.csv", index=False)
    output = hub("simulate-budget", "answers.csv", "--method", "majority").stdout
    assert re.search(r"Every answer that was given +3\.00 +0% +100\.0%", output)
    assert "Agreement is with the labels that all the answers give" in output
    assert "nothing to save" in hub("simulate-budget", "answers.csv", "--overlap", 3).stdout
