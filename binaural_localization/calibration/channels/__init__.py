"""Which of a stream's channels are heard, and which are not raw, working microphones."""
