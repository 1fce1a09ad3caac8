"""A wider world than training sees: other heads, heights, near walls and bare microphones."""
