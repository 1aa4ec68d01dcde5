"""One module per script. A stage is a typed function from artifacts to an artifact."""
