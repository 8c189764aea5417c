"""Plugins that lean on the host, or break its rules on purpose."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import SecretStr, field_validator

from aggregation_hub import Aggregator, Change, Choices, Filter, Sink, hookimpl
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
            "bare note": lambda: replace(sound, notes="Not in a tuple."),
            "escapes": lambda: replace(sound, tables={"../elsewhere": pd.DataFrame()}),
        }[self.fault]()


class Listy(Aggregator[Choices]):
    name = "listy"

    def aggregate(self, annotations, context):
        sound = Majority().aggregate(annotations, context)
        shares, numbers = [[0.5, 0.5]] * len(sound.tied), list(range(len(sound.tied)))
        return replace(sound, probabilities=shares, item_columns={"number": numbers})


class Fussy(Filter):
    name = "fussy"
    key: SecretStr

    @field_validator("key")
    @classmethod
    def _look_up(cls, key):
        return {}[key.get_secret_value()]

    def keep(self, annotations, context): ...


class Chatty(Filter):
    name = "chatty"
    keys: dict[str, list[SecretStr]]
    fails: bool = False

    def keep(self, annotations, context):
        told = " and ".join(key.get_secret_value() for key in self.keys["api"])
        if self.fails:
            raise OSError(f"refused {told}")
        context.warn(f"Tried {told}.")
        return np.ones(len(annotations), bool)


class Telling(Sink):
    name = "telling"
    token: SecretStr

    def plan(self, result, context):
        return [Change(f"rows at {self.token.get_secret_value()}", lambda: None)]


class Leaky(Sink):
    name = "leaky"
    token: SecretStr

    def plan(self, result, context):
        raise OSError(f"refused {self.token.get_secret_value()}")


@hookimpl
def register_aggregators():
    return [Echo, Faulty, Listy]


@hookimpl
def register_filters():
    return [Chatty, Fussy]


@hookimpl
def register_sinks():
    return [Leaky, Telling]
