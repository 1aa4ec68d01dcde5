"""From test failures to their likely cause: localising, curvature and `scan`."""
