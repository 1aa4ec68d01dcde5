"""Whatever emits findings."""
