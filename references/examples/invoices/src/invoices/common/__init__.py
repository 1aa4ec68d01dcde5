"""Code that other teams use too."""
