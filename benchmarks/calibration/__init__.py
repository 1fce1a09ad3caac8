"""Calibration and `binaural check`, on renderers that training does not use."""
