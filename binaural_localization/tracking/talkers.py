"""What is assumed of talkers, by the tracker and by whoever reads its tracks."""

import math

from binaural_localization.audio.timebase import blocks_in

MOST_TALKERS = 3
CONFIRMING_SECONDS = 0.1
"""Of sound from one place: longer than a click."""
PAUSE_BLOCKS = blocks_in(0.8)
"""After a longer silence, nothing is known of a talker's speed."""
EXPIRY_BLOCKS = blocks_in(10.0)
"""Of silence, after which a talker is forgotten."""
STRANGER = 0.2
"""The chance that a voice from about here, after a pause, is another's, on either side."""
SAME_PLACE = math.radians(12)
"""Two people side by side, 0.5 m apart, are further apart than this up to 2.4 m away."""
