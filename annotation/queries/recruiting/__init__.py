"""Bringing workers in, and paying them."""
