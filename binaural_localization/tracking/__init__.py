"""From evidence over time to talkers."""
