"""Label Studio's formats, without a server: configs and tasks in, predictions out."""

from aggregation_hub_adapters.formats.label_studio.authorship import REMOVED_MEMBER, is_corrected
from aggregation_hub_adapters.formats.label_studio.codec import Config, Control
from aggregation_hub_adapters.formats.label_studio.config import parse_config
from aggregation_hub_adapters.formats.label_studio.controls import (
    codec_for_kind,
    codec_for_type,
    codec_for_value,
)
from aggregation_hub_adapters.formats.label_studio.dataset import read_projects
from aggregation_hub_adapters.formats.label_studio.marks import (
    BOT_EMAIL,
    DATA_PREFIXES,
    MODEL_VERSION,
    bot_annotation_id,
    is_own_prediction,
)
from aggregation_hub_adapters.formats.label_studio.predictions import (
    Prediction,
    final_labels,
    to_predictions,
)
from aggregation_hub_adapters.formats.label_studio.reading import Reading
from aggregation_hub_adapters.formats.label_studio.tasks import Project

__all__ = [
    "BOT_EMAIL",
    "DATA_PREFIXES",
    "MODEL_VERSION",
    "REMOVED_MEMBER",
    "Config",
    "Control",
    "Prediction",
    "Project",
    "Reading",
    "bot_annotation_id",
    "codec_for_kind",
    "codec_for_type",
    "codec_for_value",
    "final_labels",
    "is_corrected",
    "is_own_prediction",
    "parse_config",
    "read_projects",
    "to_predictions",
]
