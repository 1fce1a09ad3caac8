"""Who said what, from where: `python examples/transcribe.py RECORDING MODEL`.

It needs a recognizer: `pip install pocketsphinx`.
"""

import math
import sys
from collections import defaultdict, deque

import numpy as np
import soundfile
from pocketsphinx import Decoder
from scipy.signal import resample_poly
from scipy.stats import circmean

from binaural_localization import Localizer, load_model
from binaural_localization.localization.mounting import microphones_of

PAUSE = 0.8  # Seconds of silence that end a turn.
LEAD = 15  # Blocks of 40 ms kept from before a turn: speech is recognized after it has begun.


def turns(estimates):
    """Each turn as it ends: the talker's id, their azimuth by time, and blocks of their voice."""
    sounds, bearings = defaultdict(lambda: deque(maxlen=LEAD)), defaultdict(dict)
    for estimate in estimates:
        for source in estimate.sources:
            if source.id in estimate.lead_ins:
                sounds[source.id].append(estimate.lead_ins[source.id])
            if source.talking:
                if source.id not in bearings:
                    sounds[source.id] = list(sounds[source.id])  # From here on, keep it all.
                bearings[source.id][estimate.time] = source.azimuth
            sounds[source.id].append(estimate.voices[source.id])
        for talker, heard in list(bearings.items()):
            if estimate.time - next(reversed(heard)) > PAUSE:
                yield talker, bearings.pop(talker), sounds.pop(talker)
        for gone in sounds.keys() - estimate.voices.keys() - bearings.keys():
            del sounds[gone]
    yield from ((talker, heard, sounds[talker]) for talker, heard in bearings.items())


def main(recording, model_name):
    model, file, decoder = load_model(model_name), soundfile.SoundFile(recording), Decoder()
    rate, microphones = file.samplerate, microphones_of(model)
    localizer = Localizer(model, rate, voices=True)
    chunks = (microphones.pick(chunk, recording) for chunk in file.blocks(rate, always_2d=True))
    for talker, heard, blocks in turns(x for chunk in chunks for x in localizer.process(chunk)):
        voice = resample_poly(np.concatenate(blocks), 16_000, rate)
        pcm = (voice / abs(voice).max() * 2**14).astype("<i2")
        decoder.start_utt()
        decoder.process_raw(pcm.tobytes(), full_utt=True)
        decoder.end_utt()
        words = decoder.hyp().hypstr if decoder.hyp() else ""
        degrees = math.degrees(circmean(list(heard.values()), math.pi, -math.pi))
        print(f"{min(heard):6.1f} s  talker {talker} at {degrees:4.0f}°: {words}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
