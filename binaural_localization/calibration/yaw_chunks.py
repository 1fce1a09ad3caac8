"""Stamped audio paired with the head's yaw, for calibration, live or from a bag."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from binaural_localization.audio.pcm import to_float
from binaural_localization.audio.recording import Kind, Recording
from binaural_localization.audio.timeline import AudioChunk, Timeline
from binaural_localization.calibration.listening import YawChunk
from binaural_localization.errors import BinauralError
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.localization.yaw import HeadYaw, YawFollower

WAIT_SECONDS = 1.0
"""How long a bag's audio is held back, for joint states that were recorded after it."""
LONGEST_CHUNK_SECONDS = 0.1


class YawChunker:
    """Yaws count from `centre`, the neck's yaw when the head faces forward."""

    def __init__(
        self, head: HeadYaw, latency: float, centre: float, wait: float = 0.0, on_head: bool = True
    ) -> None:
        self.head = head
        self.latest = 0.0
        """The time of the last chunk."""
        self.muted = self.speaking = False
        """While either says that the robot itself speaks, its audio is left out."""
        self._latency, self._centre, self._wait = latency, centre, wait
        self._timeline = Timeline()
        self._waiting: deque[tuple[float, AudioChunk]] = deque()
        self._follower = YawFollower(head, on_head)
        self._on_head = on_head

    def add(self, chunk: AudioChunk) -> Iterator[YawChunk]:
        """The chunks that have waited long enough. Duplicates and stragglers give none."""
        if (placement := self._timeline.place(chunk)) is None:
            return
        start = placement.start - self._latency
        if self.muted or self.speaking:
            self.latest = start
            return
        if placement.restart:
            yield from self.flush()
        self._waiting.append((start, chunk))
        while self._waiting and start - self._waiting[0][0] >= self._wait:
            yield from self._pieces(*self._waiting.popleft())

    def flush(self) -> Iterator[YawChunk]:
        while self._waiting:
            yield from self._pieces(*self._waiting.popleft())

    def _pieces(self, start: float, chunk: AudioChunk) -> Iterator[YawChunk]:
        audio, rate = to_float(chunk.samples), chunk.sample_rate
        step = round(LONGEST_CHUNK_SECONDS * rate)
        for first in range(0, len(audio), step):
            piece = audio[first : first + step]
            self.latest = start + (first + len(piece)) / rate
            yield YawChunk(piece, rate, self._yaw(self.latest))

    def _yaw(self, stamp: float) -> float | None:
        """A base that turns on the spot serves as a neck, counted from where it first faced."""
        self._follower.advance(stamp)
        has_neck = self._on_head and bool(self.head.neck)
        if (self.head.neck if has_neck else self.head.base).at(stamp) is None:
            return None
        return self._follower.yaw - has_neck * self._centre


def recorded_chunks(bag: Recording, stream: StreamSettings) -> Iterator[YawChunk]:
    """All of a bag's audio. One whose head's yaw is never known is refused with the reason."""
    head = HeadYaw(stream.neck_joint, stream.neck_sign)
    chunker = YawChunker(head, stream.audio_latency_s, stream.centre, WAIT_SECONDS, stream.on_head)
    known = False
    for chunk in _chunks_in(bag, chunker):
        known |= chunk.yaw is not None
        yield chunk
    if not known:
        reason = head.describe(chunker.latest).partition(": ")[2] or "The base has no odometry."
        raise BinauralError(
            f"{bag.path} does not say where the head faced: {reason} Record joint_states with "
            "the audio, and name the joint with --neck-joint."
        )


def _chunks_in(bag: Recording, chunker: YawChunker) -> Iterator[YawChunk]:
    for event in bag.events():
        if event.kind is Kind.JOINTS:
            chunker.head.add_joint_state(event.message, event.arrival)
        elif event.kind is Kind.ODOMETRY:
            chunker.head.add_odometry(event.message, event.arrival)
        elif event.kind is Kind.MUTE:
            chunker.muted = bool(event.message.data)
        elif event.kind is Kind.SPEAKING:
            chunker.speaking = bool(event.message.data)
        elif event.kind is Kind.AUDIO:
            yield from chunker.add(event.message)
    yield from chunker.flush()
