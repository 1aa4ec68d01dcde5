"""The folder that is put on the project's PYTHONPATH. It holds only our pytest plugins."""
