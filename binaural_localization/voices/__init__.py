"""Each track's own sound, and whether it is speech."""
