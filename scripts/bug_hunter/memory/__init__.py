"""What failed, what fixed it and what was dismissed. references/MEMORY.md is its manual."""
