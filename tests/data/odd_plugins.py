"""Plugins that lean on the host, or break its rules on purpose."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import SecretStr

from aggregation_hub import Aggregator, Choices, Sink, hookimpl
from aggregation_hub_plugins.choice.majority import Majority


class Echo(Aggregator[Choices]):
    name = "echo"

    def aggregate(self, annotations, context):
        return context.previous


class Faulty(Aggregator[Choices]):
    name = "faulty"
    fault: str

    def aggregate(self, annotations, context):
        sound = Majority().aggregate(annotations, context)
        return {
            "raises": lambda: 1 / 0,
            "nothing": lambda: None,
            "short": lambda: sound.take(slice(1)),
            "overconfident": lambda: replace(sound, confidence=sound.confidence * 2),
            "nan": lambda: replace(sound, weights=sound.weights * np.nan),
            "escapes": lambda: replace(sound, tables={"../elsewhere": pd.DataFrame()}),
        }[self.fault]()


class Leaky(Sink):
    name = "leaky"
    token: SecretStr

    def plan(self, result, context):
        raise OSError(f"refused {self.token.get_secret_value()}")


@hookimpl
def register_aggregators():
    return [Echo, Faulty]


@hookimpl
def register_sinks():
    return [Leaky]
