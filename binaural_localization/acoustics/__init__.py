"""Heads and rooms, as impulse responses."""
