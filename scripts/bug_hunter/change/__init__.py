"""The change under review: its range of commits, its files, and their text before and after."""
