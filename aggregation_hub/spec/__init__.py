"""From YAML to a validated spec."""

from aggregation_hub.spec.chain import Step
from aggregation_hub.spec.loading import Spec, SpecLike, load_spec, state_folder

__all__ = ["Spec", "SpecLike", "Step", "load_spec", "state_folder"]
