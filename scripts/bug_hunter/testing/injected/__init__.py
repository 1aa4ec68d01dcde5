"""The folder that is put on the project's PYTHONPATH. It holds the recorder and nothing else."""
