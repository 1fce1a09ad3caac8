"""Two people talking at once in an office, and one who must not become two."""

import numpy as np

from benchmarks.command_line import share, split_parser
from benchmarks.corpus import ROOMS, SPEECH_RATE
from benchmarks.scenes import anechoic, heard_through, room_responses
from binaural_localization import Localizer
from binaural_localization.evaluation import scores
from binaural_localization.training.trainer import train


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--scenes", type=int, default=500)
    options = parser.parse_args()
    model, rng = train(anechoic(options.split)), np.random.default_rng(7)
    room = room_responses(ROOMS[options.split][0])

    both, split_in_two = [], []
    while len(both) < options.scenes:
        places = rng.integers(len(room.azimuths), size=2)
        if scores.errors_deg(*room.azimuths[places]) < 30:
            continue
        one, other = (heard_through(rng, room.impulses[i], options.split, 2) for i in places)
        sources = Localizer(model, SPEECH_RATE).process(one + other)[-1].sources
        errors = scores.errors_deg(
            [[s.azimuth] for s in sources] or [[np.nan]], room.azimuths[places]
        )
        both.append((errors.min(axis=0) <= 5).all())
        alone = Localizer(model, SPEECH_RATE).process(one)
        split_in_two.append(len({source.id for e in alone for source in e.sources}) > 1)
    for label, outcomes in (("Both found within 5°", both), ("One tracked as two", split_in_two)):
        print(f"{label}: {share(outcomes)}")


if __name__ == "__main__":
    main()
