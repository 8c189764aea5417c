"""From YAML to a validated spec."""

from aggregation_hub.spec.loading import Spec, SpecLike, Step, load_spec, state_folder

__all__ = ["Spec", "SpecLike", "Step", "load_spec", "state_folder"]
