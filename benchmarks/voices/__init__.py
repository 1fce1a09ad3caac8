"""Telling speech from other sounds, and the talker's voice."""
