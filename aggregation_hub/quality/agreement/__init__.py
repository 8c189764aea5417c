"""How far the workers agree: as a crowd, in pairs, and class by class."""

from aggregation_hub.quality.agreement.cohen import kappa_table
from aggregation_hub.quality.agreement.confusions import confusions_table
from aggregation_hub.quality.agreement.table import agreement_table

__all__ = ["agreement_table", "confusions_table", "kappa_table"]
