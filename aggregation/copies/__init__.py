"""Find workers who repeat each other's answers, errors included."""

from aggregation.copies.search import Copies, CopyGroup, find_copies

__all__ = ["Copies", "CopyGroup", "find_copies"]
