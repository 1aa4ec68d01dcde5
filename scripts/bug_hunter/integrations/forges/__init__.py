"""Reviews on the pull requests of GitHub and GitLab, and the answers to them."""
