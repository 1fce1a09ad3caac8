"""From ordinary recordings of a head to its responses, with a verdict on them."""
