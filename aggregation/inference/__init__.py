"""Whether a difference is real: 95% intervals for a study's figures, and paired tests."""

from aggregation.inference.alpha import agreement
from aggregation.inference.labels import LabelComparison, accuracy, compare_labels
from aggregation.inference.paired import Paired
from aggregation.inference.shares import label_shares

__all__ = ["LabelComparison", "Paired", "accuracy", "agreement", "compare_labels", "label_shares"]
