"""What every other package stands on: contracts, files, git, diffs, config and errors."""
