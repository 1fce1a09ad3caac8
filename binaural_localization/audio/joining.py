"""Audio from one topic, or from a mono topic for each microphone."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.messages import AudioDecoder, DamagedMessageError
from binaural_localization.audio.timeline import AudioChunk

_MOST_WAITING = 500
_UNMATCHED_SECONDS = 2.0
Topic = TypeVar("Topic")


def microphone_topics(
    topics: Sequence[Topic], microphones: Microphones, named: Sequence[int] | None
) -> list[Topic]:
    """Those that are to be joined, in the model's order. Mono topics count as channels."""
    if len(topics) < 2:
        return list(topics)
    if len(topics) == (microphones.count or len(named or topics)):
        # The list is itself the choice.
        named = None if microphones.channels else range(len(topics))
    chosen = microphones.among(len(topics), "The list of mono topics", named)
    return [topics[channel] for channel in chosen]


class TopicJoiner:
    """Decodes the messages of `topics` topics, with `AudioDecoder`'s arguments.

    Mono messages belong together if their times are within half their length: a driver publishes
    the channels of one buffer one after the other.
    """

    def __init__(self, topics: int, *arguments: Any, **options: Any) -> None:
        self._decoders = [
            AudioDecoder(*arguments, **options, mono=topics > 1) for _ in range(topics)
        ]
        self._waiting: list[deque[AudioChunk]] = [
            deque(maxlen=_MOST_WAITING) for _ in range(topics)
        ]
        self._unmatched = 0.0

    def set_info(self, message: Any) -> None:
        for decoder in self._decoders:
            decoder.set_info(message)

    def decode(self, topic: int, type_name: str, message: Any, arrival: float) -> list[AudioChunk]:
        """The chunk that this message completes, if any. Raises `BinauralError`."""
        chunk = self._decoders[topic].decode(type_name, message, arrival)
        if len(self._decoders) == 1:
            return [chunk]
        self._waiting[topic].append(chunk)
        while all(self._waiting):
            parts = [queue[0] for queue in self._waiting]
            stamps = [part.stamp for part in parts]
            alike = len({(len(part.samples), part.sample_rate) for part in parts}) == 1
            if alike and max(stamps) - min(stamps) <= chunk.duration / 2:
                self._unmatched = 0.0
                samples = np.hstack([queue.popleft().samples for queue in self._waiting])
                return [replace(parts[0], samples=samples)]
            self._waiting[stamps.index(min(stamps))].popleft()
        self._unmatched += chunk.duration / len(self._decoders)
        if self._unmatched > _UNMATCHED_SECONDS:
            raise DamagedMessageError(
                "The microphones' topics do not bring messages of the same time and length. "
                "Take them all from one driver, and check that each is published."
            )
        return []
