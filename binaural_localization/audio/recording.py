"""A recording as one stream of events: audio, and what the robot did meanwhile."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from binaural_localization.audio.channels import NO_MODEL, Microphones


@dataclass(frozen=True)
class ReadOptions:
    """What to take from a recording. Whatever is empty or zero is found in it."""

    ears: tuple[int, ...] | None = None
    """The microphones' channels, as the user names them."""
    audio_topic: str = ""
    joint_topic: str = ""
    truth_topic: str = ""
    sample_rate: int = 0
    channels: int = 0
    sample_format: str = "S16LE"
    microphones: Microphones = NO_MODEL

    @property
    def audio_topics(self) -> tuple[str, ...]:
        """`audio_topic` may list a mono topic for each microphone, with commas."""
        return tuple(self.audio_topic.replace(",", " ").split())


class Kind(Enum):
    """What an event is. The value is its usual topic."""

    AUDIO = "audio"
    JOINTS = "joint_states"
    ODOMETRY = "odom"
    MUTE = "sound/mute"
    SPEAKING = "sound/speaking"
    TRUTH = "truth"
    OTHER_SOUNDS = "other_sounds"

    @property
    def is_truth(self) -> bool:
        """Where the talkers were, or the sounds that are not speech."""
        return self in (Kind.TRUTH, Kind.OTHER_SOUNDS)


@dataclass(frozen=True, slots=True)
class Event:
    kind: Kind
    arrival: float
    """When it was recorded, in seconds on the recording's clock."""
    message: Any
    """An `AudioChunk` for audio; for the rest, an object with the ROS message's fields."""


class Recording(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[Kind, str] = {}
        """The topic that each kind of event comes from. An audio file has none."""
        self.progress = 0.0
        """The share read so far."""
        self.notes: list[str] = []
        """What the user should know about the reading. Complete once `events` has ended."""

    @abstractmethod
    def events(self) -> Iterator[Event]:
        """Everything once, in the order of recording, in flat memory."""
