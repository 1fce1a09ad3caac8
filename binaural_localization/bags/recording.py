"""Finds the audio in a bag, and the topics that go with it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from binaural_localization.audio import messages as audio
from binaural_localization.audio.joining import TopicJoiner, microphone_topics
from binaural_localization.audio.recording import Event, Kind, ReadOptions, Recording
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.bags.reader import Bag
from binaural_localization.bags.thinning import Thinning
from binaural_localization.bags.topic import Topic
from binaural_localization.errors import BinauralError

_OWN_OUTPUT = re.compile(r"/sound/voice(_info)?$|/humans/voices/")
"""The localizer's results, which `ros2 bag record --all` takes too."""
_TYPES: dict[Kind, Collection[str]] = {
    Kind.AUDIO: audio.CODECS,
    Kind.JOINTS: ["sensor_msgs/msg/JointState"],
    Kind.ODOMETRY: ["nav_msgs/msg/Odometry"],
    Kind.MUTE: ["std_msgs/msg/Bool"],
    Kind.SPEAKING: ["std_msgs/msg/Bool"],
    Kind.TRUTH: [
        f"geometry_msgs/msg/{name}"
        for name in ("PoseArray", "PoseStamped", "PoseWithCovarianceStamped", "PointStamped")
    ],
    Kind.OTHER_SOUNDS: ["geometry_msgs/msg/PoseArray"],
}


class BagRecording(Recording):
    """Of an open bag."""

    def __init__(self, bag: Bag, options: ReadOptions) -> None:
        super().__init__(bag.path)
        self._bag = bag
        names = microphone_topics(options.audio_topics, options.microphones, options.ears)
        named = [self._named(name, Kind.AUDIO) for name in names]
        self._microphones = named or [self._find_audio()]
        self._audio = self._microphones[0]
        self._kinds = dict.fromkeys(self._microphones, Kind.AUDIO)
        asked = {Kind.JOINTS: options.joint_topic, Kind.TRUTH: options.truth_topic}
        for kind in (one for one in Kind if one is not Kind.AUDIO):
            name = asked.get(kind)
            if topic := self._named(name, kind) if name else self._near(kind.value, _TYPES[kind]):
                self._kinds.setdefault(topic, kind)
        self.topics = {kind: topic.name for topic, kind in reversed(self._kinds.items())}
        self._decoder = TopicJoiner(
            len(self._microphones),
            options.ears,
            options.sample_rate,
            options.channels,
            options.sample_format,
            microphones=options.microphones,
            recorded=True,
        )
        self._info = self._find_info() if self._audio.type_name in audio.NEEDS_INFO else None
        if self._info:
            # One that comes late describes the audio before it too.
            self._decoder.set_info(self._first(self._info))

    def events(self) -> Iterator[Event]:
        bag = self._bag
        wanted = {*self._kinds, *filter(None, [self._info])}
        seen, skipped, seconds = 0, 0, 0.0
        total = sum(bag.counts[topic] for topic in self._microphones)
        unreadable: Counter[Topic] = Counter()
        problem = (
            f"The messages are cut off, are not valid {self._audio.type_name}, or are over "
            f"{audio.MAX_MESSAGE_BYTES >> 20} MB each."
        )
        fast = {
            topic: Thinning(partial(bag.deserialize, topic))
            for topic, kind in self._kinds.items()
            if kind in (Kind.JOINTS, Kind.ODOMETRY)
        }
        for topic, recorded, data in bag.records(wanted):
            if (thinning := fast.get(topic)) and not thinning.keeps(recorded, data):
                continue
            kind, arrival = self._kinds.get(topic), recorded / 1e9
            message = bag.deserialize(topic, data)
            if kind is Kind.AUDIO:
                seen += 1
                self.progress = seen / total
                skipped += message is None
                try:
                    for chunk in self._decode(topic, message, arrival) if message else []:
                        seconds += chunk.duration
                        yield Event(kind, arrival, chunk)
                except audio.DamagedMessageError as error:
                    skipped, problem = skipped + 1, str(error)
            elif message is None:
                unreadable[topic] += 1
            elif kind is None:
                self._decoder.set_info(message)
            else:
                yield Event(kind, arrival, message)
        if not seconds:
            reason = problem if skipped or bag.damaged else "Record it again."
            raise BinauralError(f"{self.path} has no usable audio on {self._audio.name}. {reason}")
        if skipped:
            self.notes.append(f"{skipped} of {seen} audio messages were left out. {problem}")
        self.notes += (
            f"{count} message(s) on {topic.name} were left out: not valid {topic.type_name}."
            for topic, count in unreadable.items()
        )
        if bag.damaged:
            self.notes.append(
                f"The bag is truncated or damaged ({', '.join(bag.damaged)}), and what cannot "
                f"be read is left out. It ends after {seconds:.2f} s of audio, "
                f"at bag time {arrival:.2f}."
            )

    def _decode(self, topic: Topic, message: Any, arrival: float) -> list[AudioChunk]:
        try:
            return self._decoder.decode(
                self._microphones.index(topic), topic.type_name, message, arrival
            )
        except audio.DamagedMessageError:
            raise
        except BinauralError as error:
            unknown = isinstance(error, audio.UnknownFormatError)
            options = " The options are --sample-rate and --channels." if unknown else ""
            raise BinauralError(f"{self.path}, {topic.name}: {error}{options}") from error

    def _find_audio(self) -> Topic:
        found = [topic for topic in self._bag.counts if self._is_audio(topic)]
        # audio_common's driver publishes the same sound twice, with and without stamps.
        stamped = {_namespace(one) for one in found if one.type_name == audio.AUDIO_DATA_STAMPED}
        found = [
            one
            for one in found
            if one.type_name != audio.AUDIO_DATA or _namespace(one) not in stamped
        ]
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(sorted(topic.name for topic in found))
            raise BinauralError(
                f"{self.path} has several audio topics: {names}. Choose one with --topic, "
                "or a mono one for each microphone with --topic LEFT,RIGHT."
            )
        raise BinauralError(
            f"{self.path} has no audio topic. Record the audio driver's topic too, with its "
            f"audio_info if it has one. The bag holds:\n{self._bag.listing()}"
        )

    def _find_info(self) -> Topic | None:
        """The `AudioInfo` beside the audio, or else the only one that is beside no other audio."""
        topics, own = self._bag.counts, _namespace(self._audio)
        others = {_namespace(one) for one in topics if one.type_name in audio.NEEDS_INFO} - {own}
        found = [
            one
            for one in topics
            if one.type_name == audio.INFO_TYPE
            and _namespace(one) not in others
            and not _OWN_OUTPUT.search(one.name)
        ]
        beside = [one for one in found if one.name == f"{own}/audio_info"]
        return next(iter(beside or found)) if beside or len(found) == 1 else None

    def _is_audio(self, topic: Topic) -> bool:
        if _OWN_OUTPUT.search(topic.name):
            return False
        if topic.type_name not in (audio.FLOAT32_ARRAY, audio.INT16_ARRAY):
            return topic.type_name in audio.CODECS
        if topic.name.rpartition("/")[2] == Kind.AUDIO.value:
            return True
        message = self._first(topic)
        return message is not None and audio.is_labelled_audio(message)

    def _named(self, name: str, kind: Kind) -> Topic:
        for topic in self._bag.counts:
            if topic.name.strip("/") == name.strip("/") and topic.type_name in _TYPES[kind]:
                return topic
        raise BinauralError(
            f"{self.path} has no topic {name} of type {' or '.join(_TYPES[kind])}. "
            f"The bag holds:\n{self._bag.listing()}"
        )

    def _near(self, name: str, types: Collection[str]) -> Topic | None:
        """The topic so called in the audio's namespace or the closest above, or the only one."""
        found = {
            f"/{topic.name.strip('/')}": topic
            for topic in self._bag.counts
            if topic.type_name in types and f"/{topic.name}".endswith(f"/{name}")
        }
        parts = self._audio.name.strip("/").split("/")
        for depth in reversed(range(len(parts))):
            if topic := found.get("/".join(["", *parts[:depth], name])):
                return topic
        return next(iter(found.values())) if len(found) == 1 else None

    def _first(self, topic: Topic) -> Any | None:
        records = self._bag.records([topic])
        return next((self._bag.deserialize(topic, data) for _, _, data in records), None)


def _namespace(topic: Topic) -> str:
    return topic.name.rpartition("/")[0]
