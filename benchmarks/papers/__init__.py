"""The papers' experiments, beside their published figures."""
