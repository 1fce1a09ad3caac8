"""Publishes a recording in real time or at another speed, under /replay and nowhere else."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Quaternion
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from binaural_localization.audio.recording import Event, Kind, ReadOptions
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.audio.timebase import block_length
from binaural_localization.audio.timeline import AudioChunk, stamp_of
from binaural_localization.io.recording import open_recording
from binaural_localization.nodes.plumbing.audio_topics import AudioOutput

NAMESPACE = "/replay"
"""Not a choice: in the robot's own namespace, replayed sound could turn its neck."""

_QUEUE = 1000
_EVENTS_PER_TICK = 50
_SETTLE = 0.5
"""Seconds from the first subscriber to the start, for its other subscriptions to connect."""
_LONGEST_LAG = 1.0


class ReplayNode(Node):
    """Stamps stay as recorded, so the localizer's result does not depend on `speed`."""

    def __init__(
        self, path: Path, reading: ReadOptions, *, speed: float, loop: bool, wait: float
    ) -> None:
        self.finished = False
        self.progress = 0.0
        self.notes: list[str] = []
        self._source = self._read(path, reading, loop)
        # Bad input is refused here, before anything is advertised.
        opening = _up_to_audio(self._source)
        self._next, self._events = opening[0], chain(opening[1:], self._source)
        super().__init__("player", namespace=NAMESPACE, use_global_arguments=False)
        self._speed, self._microphones = speed, reading.microphones
        self._paused = False
        self._start_by = time.monotonic() + wait + _SETTLE
        self._started = False
        self._position = self._next.arrival
        self._last_tick = 0.0
        self._audio = AudioOutput(self, "", _QUEUE, "")
        self._audio.describe(opening[-1].message.samples, opening[-1].message.sample_rate)
        self._joints = self.create_publisher(JointState, Kind.JOINTS.value, _QUEUE)
        self._odometry = self.create_publisher(Odometry, Kind.ODOMETRY.value, _QUEUE)
        self._flags = {
            kind: self.create_publisher(Bool, kind.value, _QUEUE)
            for kind in (Kind.MUTE, Kind.SPEAKING)
        }
        self.create_service(SetBool, "~/pause", self._pause)
        self.create_timer(min(max(0.02 / speed, 0.002), 0.05), self._tick)

    def finish(self) -> None:
        """Close the recording and, at its end, let subscribers take what is still on its way."""
        self._source.close()
        if self.finished:
            self._audio.publisher.wait_for_all_acked(Duration(seconds=3))

    def _read(self, path: Path, reading: ReadOptions, loop: bool) -> Generator[Event, None, None]:
        now = time.time()
        while True:
            with open_recording(path, reading) as recording:
                for event in recording.events():
                    self.progress = recording.progress
                    if not recording.topics:
                        yield from _live_chunks(event.message, now)
                    elif not event.kind.is_truth:
                        yield event
            self.notes = recording.notes
            if not loop:
                return

    def _pause(self, request: Any, response: Any) -> Any:
        self._paused = request.data
        response.success = True
        return response

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._last_tick = now - self._last_tick, now
        if not self._started:
            if self._audio.publisher.get_subscription_count():
                self._start_by = min(self._start_by, now + _SETTLE)
            self._started = now >= self._start_by
            return
        if self._paused or self.finished:
            return
        # After a stall, such as Ctrl-Z, it goes on from where it was and does not rush.
        ahead = self._next.arrival + _LONGEST_LAG
        self._position = min(self._position + elapsed * self._speed, ahead)
        for _ in range(_EVENTS_PER_TICK):
            event = self._next
            if event.arrival > self._position:
                return
            self._publish(event)
            self._next = next(self._events, event)
            self.finished = self._next is event
            if self.finished:
                return
            if self._next.arrival < event.arrival:
                self._position = self._next.arrival

    def _publish(self, event: Event) -> None:
        """In the installed type's message, with the fields that the localizer reads."""
        old = event.message
        if event.kind is Kind.AUDIO:
            self._audio.publish(
                self._microphones.as_stream(old.samples), old.sample_rate, old.start
            )
        elif event.kind in self._flags:
            self._flags[event.kind].publish(Bool(data=bool(old.data)))
        elif event.kind is Kind.JOINTS:
            state = JointState(header=_header(event), name=old.name, position=old.position.tolist())
            self._joints.publish(state)
        else:
            odometry = Odometry(header=_header(event))
            odometry.pose.pose.orientation = Quaternion(
                **{axis: getattr(old.pose.pose.orientation, axis) for axis in "xyzw"}
            )
            self._odometry.publish(odometry)


def _header(event: Event) -> Any:
    return build_header(stamp_of(event.message, event.arrival), event.message.header.frame_id)


def _up_to_audio(events: Iterator[Event]) -> list[Event]:
    """The first audio, after the latest event of each other kind before it."""
    latest: dict[Kind, Event] = {}
    for event in events:
        latest[event.kind] = event
        if event.kind is Kind.AUDIO:
            break
    return [replace(one, arrival=event.arrival) for one in latest.values()]


def _live_chunks(block: AudioChunk, origin: float) -> Generator[Event, None, None]:
    """A file's block as a microphone would have given it, had the file begun at `origin`."""
    rate = block.sample_rate
    step = block_length(rate)
    for first in range(0, len(block.samples), step):
        stamp = origin + block.stamp + first / rate
        chunk = AudioChunk(block.samples[first : first + step], rate, stamp)
        yield Event(Kind.AUDIO, stamp + chunk.duration, chunk)
