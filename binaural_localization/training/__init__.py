"""From head responses to a model."""
