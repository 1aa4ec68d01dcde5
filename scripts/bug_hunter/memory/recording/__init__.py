"""Recording ordinary pytest runs in a repository that opted in."""
