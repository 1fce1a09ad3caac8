"""Opens an audio file or a bag as a `Recording`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from binaural_localization.audio.file import AudioFile
from binaural_localization.audio.raw_file import RawFile, has_header
from binaural_localization.audio.recording import Event, Kind, ReadOptions, Recording
from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.bags.files import INDEX, is_bag
from binaural_localization.errors import BinauralError
from binaural_localization.io.skipped import skipped_in_bag

_BLOCK_SAMPLES = 2**17
_LIVE_BLOCKS = blocks_in(0.2)
"""Read at once from a pipe. That is how late its results are, and the most that Ctrl-C drops."""


def is_live(path: Path) -> bool:
    """A pipe or a device, whose audio comes at its own pace and only once."""
    return not (path.is_file() or path.is_dir())


@contextmanager
def open_recording(path: Path, options: ReadOptions | None = None) -> Iterator[Recording]:
    """An audio file, a ROS 2 bag (its folder or one of its files) or a ROS 1 bag."""
    options = options or ReadOptions()
    if path.name == INDEX:
        path = path.parent
    if is_bag(path):
        from binaural_localization.bags.reader import Bag
        from binaural_localization.bags.recording import BagRecording

        with Bag(path) as bag:
            recording = BagRecording(bag, options)
            if path.is_dir():
                recording.notes += skipped_in_bag(path)
            yield recording
    elif path.is_dir():
        raise BinauralError(
            f"{path} is a folder, but not one bag's. Name an audio file or a bag inside it."
        )
    else:
        with ExitStack() as stack:
            yield _FileRecording(_open_file(path, options, stack), options)


def _open_file(path: Path, options: ReadOptions, stack: ExitStack) -> AudioFile | RawFile:
    if options.sample_rate and options.channels:
        file = stack.enter_context(path.open("rb"))
        if not (file.seekable() and has_header(file)):  # A pipe cannot be opened again.
            return RawFile(path, file, options)
    return stack.enter_context(
        AudioFile(path, ", or give --sample-rate and --channels for raw PCM")
    )


class _FileRecording(Recording):
    def __init__(self, file: AudioFile | RawFile, options: ReadOptions) -> None:
        super().__init__(file.path)
        self._file = file
        self._ears, self._microphones = options.ears, options.microphones
        known = options.ears or options.microphones.channels or options.microphones.is_array
        if file.channels > 2 and not known:
            self.notes.append(
                f"Of {file.channels} channels, 0 and 1 were taken as the left and right ear. "
                "--ears chooses others, and an array's --model takes its own."
            )

    def events(self) -> Iterator[Event]:
        file, position = self._file, 0
        step = block_length(file.sample_rate)  # Replay cuts blocks into chunks of this length.
        steps = _LIVE_BLOCKS if is_live(self.path) else _BLOCK_SAMPLES // file.channels // step
        for block in file.blocks(step * max(1, steps)):
            ears = self._microphones.pick(block, str(self.path), self._ears)
            chunk = AudioChunk(ears, file.sample_rate, position / file.sample_rate)
            position += len(block)
            self.progress = position / max(position, file.frames)
            yield Event(Kind.AUDIO, position / file.sample_rate, chunk)
        if file.damage:
            self.notes.append(file.damage)
