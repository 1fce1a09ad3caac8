"""Whisper's word errors on the voice, counted against its own reading of the dry speech.

The scenes and the choice of streams are those of `benchmarks.voices.intelligibility`.
It needs torch, transformers and jiwer, and downloads the recognizer.
"""

import jiwer
import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from benchmarks.corpus import SPEECH_RATE
from benchmarks.voices.intelligibility import CONDITIONS, FAN, TALKER, best, candidates, scenes
from benchmarks.voices.stages import LEAD, LISTENERS, stage_parser
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cli.console import print_table

SECONDS = 10
MOST_TOKENS = 60
"""Over one and a half times what is said. In noise, Whisper may repeat itself without end."""


class Whisper:
    def __init__(self, name: str) -> None:
        self._processor = WhisperProcessor.from_pretrained(name)
        self._model = WhisperForConditionalGeneration.from_pretrained(name)

    def read(self, clips: list[Audio]) -> list[str]:
        """Each is brought to the same level first."""
        levelled = [0.05 * clip / (clip.std() or 1) for clip in clips]
        inputs = self._processor(levelled, sampling_rate=SPEECH_RATE, return_tensors="pt")
        tokens = self._model.generate(
            inputs.input_features, language="en", task="transcribe", max_new_tokens=MOST_TOKENS
        )
        texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
        return [self._processor.tokenizer.normalize(text) for text in texts]


def main() -> None:
    parser = stage_parser(__doc__, scenes=8)
    parser.add_argument("--condition", choices=CONDITIONS, action="append")
    parser.add_argument("--recognizer", default="openai/whisper-tiny")
    options = parser.parse_args()
    torch.set_num_threads(1)
    whisper = Whisper(options.recognizer)
    print(f"Word errors in {options.scenes} scenes of {SECONDS} s")
    for listener in options.listener or LISTENERS:
        rows = []
        for condition in options.condition or (FAN, TALKER):
            readings = []
            for scene in scenes(listener, condition, options.split, options.scenes, SECONDS):
                found = candidates(scene)
                clips = [best(streams, scene.dry)[1] for streams in found.values()]
                readings.append(whisper.read([scene.dry[LEAD:], *clips]))
            truth, *columns = map(list, zip(*readings, strict=True))
            words = np.sum([len(text.split()) for text in truth])
            rows.append([condition, str(words), *(f"{jiwer.wer(truth, c):.1%}" for c in columns)])
        print_table([listener, "words", *found], rows, left=1)


if __name__ == "__main__":
    main()
