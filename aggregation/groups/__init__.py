"""Compare how groups of workers label the same items."""

from aggregation.groups.comparison import GroupComparison, compare_groups

__all__ = ["GroupComparison", "compare_groups"]
