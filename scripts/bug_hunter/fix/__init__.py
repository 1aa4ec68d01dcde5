"""From an issue to a proven fix on a branch. references/FIX.md is the manual."""
