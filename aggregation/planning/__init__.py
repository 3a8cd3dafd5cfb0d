"""Plan a study from a pilot: label quality against votes per item, and what the votes cost."""

from aggregation.planning.cost import Study
from aggregation.planning.forecast import Plan, plan

__all__ = ["Plan", "Study", "plan"]
