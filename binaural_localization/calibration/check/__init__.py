"""`binaural check`: what some takes say about the microphones, and about a model."""
