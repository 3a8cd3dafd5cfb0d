"""Simulated crowds whose true labels and worker traits are known."""

from aggregation.simulation.copies import add_copies
from aggregation.simulation.crowd import Crowd, simulate

__all__ = ["Crowd", "add_copies", "simulate"]
