"""What people answer to findings, and what later reviews make of it."""
