"""The localizer's voices as files: the current talker throughout, or each turn by itself."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length
from binaural_localization.errors import BinauralError
from binaural_localization.evaluation.turns import PAUSE, OpenTurn, Turn, TurnLog
from binaural_localization.io.table import plain_degrees
from binaural_localization.io.wav_writer import WavWriter
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.stamped import LastSounds, StampedEstimate
from binaural_localization.outputs import Outputs, naming_errors, open_output
from binaural_localization.tracking.source import is_other_sound
from binaural_localization.voices.frames import KEPT_FRAMES
from binaural_localization.voices.separation import Sounds

TURN_TABLE = "talkers.csv"
_LEAD = KEPT_FRAMES * BLOCK_SECONDS
"""Seconds kept before a turn. In noise, or under another voice, a talker is tracked that late."""
_TAIL = 0.2
"""Seconds kept after a turn, for a last consonant that is too soft to count as activity."""


class VoiceBlock(NamedTuple):
    """The voices of some frames, which count from the recording's first, lost ones included."""

    sample_rate: int
    end: int
    """The frame after their last."""
    voice: NDArray[np.float32]
    voices: dict[int, NDArray[np.float32]]
    lead_ins: Mapping[int, NDArray[np.float32]]
    """For talkers who are new, their sound in the whole blocks before this one."""


VoiceSink = Callable[[VoiceBlock], None]


class VoiceFeed:
    """Takes the delay out of a localizer's voices, and passes them on to `sinks`."""

    def __init__(self) -> None:
        self.sinks: list[VoiceSink] = []
        self._rate = 0

    def add(self, stamped: StampedEstimate) -> None:
        one, rate = stamped.estimate, stamped.sample_rate
        delay = round((stamped.stamp - stamped.voice_stamp) * rate) - block_length(rate)
        self._pass(rate, round(one.time * rate) - delay, one)

    def add_last(self, last: LastSounds) -> None:
        self._pass(last.sample_rate, round(last.time * last.sample_rate), last.sounds)

    def _pass(self, rate: int, end: int, sounds: Estimate | Sounds) -> None:
        if self.sinks and self._rate not in (0, rate):
            raise BinauralError(
                f"The sample rate changes from {self._rate} to {rate} Hz, and a voice's file has "
                "only one. Cut the bag in two at that place."
            )
        self._rate = rate
        voice = np.empty(0, np.float32) if sounds.voice is None else sounds.voice
        block = VoiceBlock(rate, end, voice, dict(sounds.voices or {}), sounds.lead_ins or {})
        for sink in self.sinks:
            sink(block)


class _Row(NamedTuple):
    """Of the table. Times count from the recording's start."""

    file: str
    id: int | None
    start_s: float
    end_s: float
    azimuth_deg: float | None
    elevation_deg: float | None
    confidence: float
    speech: float | None
    file_start_s: float
    """Of the file's first sample, which comes before the turn's."""


@contextmanager
def voice_file(outputs: Outputs, path: Path, live: bool) -> Iterator[VoiceSink]:
    """Writes the current talker."""
    writer: WavWriter | None = None

    def add(block: VoiceBlock) -> None:
        nonlocal writer
        writer = writer or WavWriter(file, block.sample_rate)
        writer.place(block.end - len(block.voice), block.voice)

    with outputs.binary(path, live=live) as file:
        yield add
        if writer:
            writer.finish()


@contextmanager
def turn_files(outputs: Outputs, path: Path, live: bool, log: TurnLog) -> Iterator[VoiceSink]:
    """Writes each turn of a tracked source, and their table. The caller feeds `log`."""
    with outputs.folder(path, live=live) as folder, closing(_TurnFiles(folder, path, log)) as files:
        yield files.add
        files.finish()


class _TurnFiles:
    """Of the sound it holds only the last moments, which may yet prove to be part of a turn."""

    def __init__(self, folder: Path, output: Path, log: TurnLog) -> None:
        self._folder, self._output, self._log = folder, output, log
        self._recent: deque[VoiceBlock] = deque(maxlen=round((_LEAD + PAUSE) / BLOCK_SECONDS) + 2)
        self._writers: dict[OpenTurn, WavWriter] = {}
        self._written: dict[int | None, int] = {}
        """The frame at which each tracked talker's last file ended."""
        self._rows: list[_Row] = []
        self._write_table("w", [_Row._fields])

    def add(self, block: VoiceBlock) -> None:
        for talker, lead_in in block.lead_ins.items():
            pieces = lead_in.reshape(-1, block_length(block.sample_rate))
            for earlier, piece in zip(reversed(self._recent), pieces[::-1], strict=False):
                earlier.voices[talker] = piece
        self._recent.append(block)
        self._advance()
        self._written = {one: end for one, end in self._written.items() if one in block.voices}
        for turn in self._log.open_turns:
            if turn.talker is not None and turn not in self._writers:
                path, output = (one / _name(turn) for one in (self._folder, self._output))
                start = round((turn.start - _LEAD) * block.sample_rate)
                start = max(start, self._written.get(turn.talker, 0))  # No word comes twice.
                self._writers[turn] = WavWriter(open_output(path, output), block.sample_rate, start)

    def finish(self) -> None:
        self._log.turns()
        self._advance()
        self._write_table("w", [_Row._fields, *sorted(self._rows, key=lambda row: row.start_s)])

    def close(self) -> None:
        with ExitStack() as stack:
            for writer in self._writers.values():
                stack.callback(writer.file.close)

    def _advance(self) -> None:
        for turn, writer in list(self._writers.items()):
            end = round((turn.end + _TAIL) * writer.sample_rate)
            for block in self._recent:
                sound = block.voices.get(turn.talker or 0) if block.end > writer.end else None
                if sound is not None and (start := block.end - len(sound)) < end:
                    writer.place(start, sound[: end - start])
            if turn.result:
                with self._writers.pop(turn).file:
                    writer.finish()
                self._written[turn.talker] = writer.end
                self._enter(turn, turn.result, writer)

    def _enter(self, turn: OpenTurn, result: Turn, writer: WavWriter) -> None:
        name = _name(turn, "other" if is_other_sound(result.speech) else "talker")
        with naming_errors(self._output / name):
            (self._folder / _name(turn)).rename(self._folder / name)
        row = _Row(
            name,
            result.talker,
            round(result.start, 4),
            round(result.end, 4),
            plain_degrees(result.azimuth),
            plain_degrees(result.elevation),
            round(result.confidence, 3),
            result.speech and round(result.speech, 3),
            round(writer.start / writer.sample_rate, 6),
        )
        self._rows.append(row)
        self._write_table("a", [row])  # A live recording may end with no time to finish.

    def _write_table(self, mode: str, rows: Iterable[Iterable[object]]) -> None:
        table = self._folder / TURN_TABLE
        with naming_errors(self._output / TURN_TABLE), table.open(mode, newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def _name(turn: OpenTurn, kind: str = "unfinished") -> str:
    """Such as 00-01-02.40_talker_3.wav, which sorts by time."""
    minutes, hundredths = divmod(round(100 * turn.start), 6000)
    time = f"{minutes // 60:02}-{minutes % 60:02}-{hundredths / 100:05.2f}"
    return f"{time}_{kind}_{turn.talker}.wav"
