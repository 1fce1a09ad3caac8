"""The microphones' chunks from `audio`, whatever its message type and quality of service."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from binaural_localization.audio import messages
from binaural_localization.audio.channels import LAST_CHANNEL, NO_MODEL, Microphones, check_named
from binaural_localization.audio.joining import TopicJoiner, microphone_topics
from binaural_localization.audio.messages import UnknownFormatError
from binaural_localization.audio.pcm import pcm_format
from binaural_localization.audio.ros_messages import message_class
from binaural_localization.audio.timebase import RATE_LIMITS
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.errors import BinauralError
from binaural_localization.nodes.plumbing.audio_topics import SENT_CHANNELS, info_topic
from binaural_localization.nodes.plumbing.clock import now, steady_timer
from binaural_localization.nodes.plumbing.diagnostics import ERROR, TOPIC, WARN, Report, node_of
from binaural_localization.nodes.plumbing.polling import (
    polled_subscription,
    take_stamped,
    take_waiting,
)
from binaural_localization.settings import setting

QUEUE_DEPTH = 500
STOPPED_AFTER = 1.0
"""Seconds without a message, beyond a chunk's own length, at which the audio has stopped."""
_POLL_PERIOD = 0.02
_SEARCH_PERIOD, _WATCH_PERIOD = 0.1, 1.0


@dataclass(frozen=True)
class AudioInputSettings:
    ears: tuple[int, ...] = setting(
        "The stream's channels for the left and the right ear, or for each microphone of an "
        "array, counted from 0. Empty: the model's own; for two ears the first two, or the front "
        "pair of NAOqi's channel map.",
        (),
        limits=(0, LAST_CHANNEL),
    )
    channel_topics: tuple[str, ...] = setting(
        "For a driver with a mono topic for each microphone, in place of audio: the left and the "
        "right ear's, an array's, or all the device's in its order.",
        (),
    )
    sample_rate: int | None = setting(
        "Only for a stream that does not state its rate.", None, unit="Hz", limits=RATE_LIMITS
    )
    channel_count: int | None = setting(
        "Only for a stream that does not state how many channels it has.", None, limits=(2, 64)
    )
    sample_format: str = setting(
        "Only for bytes that come without an AudioInfo: GStreamer's name for their PCM.", "S16LE"
    )
    best_effort: bool = setting(
        "Ask for no lost audio to be sent again, even from a reliable publisher. "
        "On a lossy link, waiting for it delays all that follows.",
        False,
    )
    max_backlog_s: float = setting(
        "Audio that has waited longer than this behind newer audio is dropped.",
        1.0,
        unit="s",
        limits=(0.05, 60),
        live=True,
    )

    def __post_init__(self) -> None:
        pcm_format(self.sample_format)
        if len(self.channel_topics) == 1 or len(set(self.channel_topics)) < len(
            self.channel_topics
        ):
            raise BinauralError(
                "'channel_topics' must be two topics, left then right, or one for each microphone."
            )
        check_named(self.ears, "'ears'")


class AudioInput:
    """Calls `on_chunks` with the chunks that have come: one at a time, unless the node is behind.

    A BinauralError from `on_chunks` becomes the `problem`, like one from decoding.
    """

    def __init__(
        self,
        node: Node,
        settings: AudioInputSettings,
        on_chunks: Callable[[Sequence[AudioChunk]], None],
        microphones: Microphones = NO_MODEL,
    ) -> None:
        self.settings = settings
        topics = microphone_topics(settings.channel_topics, microphones, settings.ears)
        if not topics:
            microphones.check(settings.ears)
        self._node, self._on_chunks = node, on_chunks
        # Mono messages are matched by their times of sending, which only polling gives.
        self._inputs = [_Subscription(node, name, None) for name in topics]
        if self._inputs:
            steady_timer(node, _POLL_PERIOD, self._poll)
        self._inputs = self._inputs or [_Subscription(node, "audio", self._receive)]
        self._audio = self._inputs[0]
        self._decoder = TopicJoiner(
            len(self._inputs),
            settings.ears,
            settings.sample_rate or 0,
            settings.channel_count or 0,
            settings.sample_format,
            microphones=microphones,
        )
        self._info = _Subscription(node, info_topic(node), self._decoder.set_info)
        self._refusal: Report | None = None
        self._due, self._delay = 0.0, math.inf
        self._counts = {"received": 0, "refused": 0, "dropped as too old": 0}
        self._timer = steady_timer(node, _SEARCH_PERIOD, self._follow_publishers)

    @property
    def flowing(self) -> bool:
        """True while usable audio keeps coming."""
        return time.monotonic() < self._due and self._refusal is None

    @property
    def publishers(self) -> list[str]:
        """The name of each one's node."""
        return [node_of(one) for one in self._audio.publishers]

    def watch_capture(self, on_channels: Callable[[list[int]], None]) -> None:
        """Pass on which of its device's channels the audio holds, as audio_capture reports them."""

        def read(message: Any) -> None:
            own = (status for status in message.status if status.name in self.publishers)
            for pair in (pair for status in own for pair in status.values):
                if pair.key == SENT_CHANNELS:
                    on_channels(json.loads(pair.value))

        self._node.create_subscription(DiagnosticArray, TOPIC, read, 10)

    def problem(self) -> Report | None:
        """Why no audio comes through, if none does."""
        for one in self._inputs:
            if not one.publishers and not self.flowing:
                return Report(
                    WARN,
                    f"Nobody publishes on {one.resolved}. Start audio_capture and see its "
                    "diagnostics, or set audio_topic to your driver's topic.",
                )
            if unusable := _unusable(one.resolved, one.types):
                return Report(ERROR, unusable)
        if time.monotonic() >= self._due:
            return Report(
                WARN,
                f"No audio is arriving on {self._audio.resolved}, although it has a publisher. "
                "See that node's log and diagnostics.",
            )
        return self._refusal

    def values(self) -> dict[str, object]:
        """Figures for the diagnostics."""
        counts = {f"messages {name}": count for name, count in self._counts.items()}
        return {"audio type": self._audio.type_name, **counts}

    def _follow_publishers(self) -> None:
        for one in self._inputs:
            one.find_publishers()
            if _unusable(one.resolved, one.types):
                one.close()
            elif one.types:
                qos = _matching_qos(one.publishers, QUEUE_DEPTH, self.settings.best_effort)
                qos.durability = DurabilityPolicy.VOLATILE  # Old audio is of no use.
                one.open(one.types[0], qos)
        if self._audio.type_name in messages.NEEDS_INFO and self._info.find_publishers():
            self._info.open(messages.INFO_TYPE, _matching_qos(self._info.publishers, 1))
        period = _WATCH_PERIOD if self.flowing else _SEARCH_PERIOD
        self._timer.timer_period_ns = round(period * 1e9)

    def _receive(self, first: Any) -> None:
        waiting = take_waiting(self._audio.subscription)
        # The executor took the first without its time; it is at least as old as the next.
        waiting.insert(0, (first, waiting[0][1] if waiting else 0.0))
        arrival = now(self._node)
        self._decode([(0, message, age, arrival) for message, age in waiting])

    def _poll(self) -> None:
        taken = [
            (sent * 1e-9, place, message)
            for place, one in enumerate(self._inputs)
            if one.subscription
            for message, sent in take_stamped(one.subscription)
        ]
        if taken:
            taken.sort(key=lambda one: one[0])
            newest = taken[-1][0]
            # The publisher's clock is not ours: the least delay so far ties the two together.
            delay = now(self._node) - newest
            if not 0 < delay - self._delay < STOPPED_AFTER:
                self._delay = delay
            self._decode([(at, one, newest - sent, sent + self._delay) for sent, at, one in taken])

    def _decode(self, waiting: Sequence[tuple[int, Any, float, float]]) -> None:
        """Each message comes after its input's place, and before its age and its arrival."""
        fresh = [one for one in waiting if one[2] <= self.settings.max_backlog_s]
        self._counts["received"] += len(waiting)
        self._counts["dropped as too old"] += len(waiting) - len(fresh)
        chunks: list[AudioChunk] = []
        for place, message, _, arrival in fresh:
            try:
                chunks += self._decoder.decode(
                    place, self._inputs[place].type_name, message, arrival
                )
                self._refusal = None
            except BinauralError as error:
                self._refuse(error)
        self._due = time.monotonic() + STOPPED_AFTER + (chunks[-1].duration if chunks else 0.0)
        try:
            if chunks:
                self._on_chunks(chunks)
        except BinauralError as error:
            self._refuse(error)

    def _refuse(self, error: BinauralError) -> None:
        self._counts["refused"] += 1
        self._refusal = Report(WARN if isinstance(error, UnknownFormatError) else ERROR, str(error))


class _Subscription:
    """A subscription that is made again when its type or quality of service must change.

    Without a callback it is polled.
    """

    def __init__(self, node: Node, topic: str, callback: Callable[[Any], None] | None) -> None:
        self._node, self.topic, self._callback = node, topic, callback
        self.subscription: Any = None
        self.type_name = ""
        self.resolved = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        self.types: list[str] = []

    def find_publishers(self) -> bool:
        self.publishers = self._node.get_publishers_info_by_topic(self.resolved)
        self.types = sorted({publisher.topic_type for publisher in self.publishers})
        return bool(self.publishers)

    def open(self, type_name: str, qos: QoSProfile) -> None:
        if type_name != self.type_name or qos != self.subscription.qos_profile:
            self.close()
            kind = message_class(type_name)
            self.subscription = (
                self._node.create_subscription(kind, self.topic, self._callback, qos)
                if self._callback
                else polled_subscription(self._node, kind, self.topic, qos)
            )
            self.type_name = type_name

    def close(self) -> None:
        if self.subscription:
            self._node.destroy_subscription(self.subscription)
        self.subscription, self.type_name = None, ""


def _matching_qos(publishers: Sequence[Any], depth: int, best_effort: bool = False) -> QoSProfile:
    """The most that all of these publishers offer."""
    qos = QoSProfile(depth=depth)
    offers = [publisher.qos_profile for publisher in publishers]
    if best_effort or any(one.reliability != ReliabilityPolicy.RELIABLE for one in offers):
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    if all(one.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in offers):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return qos


def _unusable(topic: str, types: Sequence[str]) -> str:
    """Why these types on one topic cannot be read; empty if they can."""
    if len(types) > 1:
        return f"{topic} is published as {' and as '.join(types)}. Stop or remap all but one."
    for name in types:
        if name not in messages.CODECS:
            return (
                f"{topic} carries {name}, which is not audio that can be read. "
                f"Publish one of {', '.join(messages.CODECS)}."
            )
        if message_class(name) is None:
            return (
                f"{topic} carries {name}, which is not installed here. "
                "Install the driver's message package, and source it before starting this node."
            )
    return ""
