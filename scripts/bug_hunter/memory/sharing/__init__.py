"""Exporting and importing the memory, and the statistics that are shared with a hub."""
