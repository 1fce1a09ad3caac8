"""What the nodes share: parameters, diagnostics, topics and the neck."""
