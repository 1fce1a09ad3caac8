"""Fits what is not physical in tracking and confidence, on the tuning half alone."""
