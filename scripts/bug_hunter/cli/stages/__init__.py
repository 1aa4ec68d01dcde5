"""The command line of each stage script."""
