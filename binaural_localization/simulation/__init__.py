"""Scenes, and a simulated robot in them."""
