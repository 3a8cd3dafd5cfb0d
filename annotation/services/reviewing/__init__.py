"""Runs, their results, and the decisions that follow."""
