"""Head responses, labels and recordings, from the files that users bring."""
