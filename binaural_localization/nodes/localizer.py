"""The `localizer` node: audio and the head's position in, directions out."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.catalog import load_model
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.faults import blind_spots, faults_of
from binaural_localization.localization.mounting import microphones_of
from binaural_localization.localization.stamped import StampedLocalizer
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.nodes.frames.hri import HriVoices
from binaural_localization.nodes.plumbing.audio_input import (
    STOPPED_AFTER,
    AudioInput,
    AudioInputSettings,
)
from binaural_localization.nodes.plumbing.diagnostics import ERROR, OK, WARN, Diagnostics, Report
from binaural_localization.nodes.plumbing.mute import Mute, Speaking
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters
from binaural_localization.nodes.plumbing.sound_topics import SoundTopics, VoiceTopic
from binaural_localization.nodes.plumbing.yaw_input import YawInput
from binaural_localization.settings import setting


@dataclass(frozen=True, kw_only=True)
class LocalizerParameters:
    model: str = setting(
        "The head: kemar, a model file (.npz), array:NAME, array:FILE.yaml, pair:METRES or "
        "sphere:METRES. It must be set.",
        "",
    )
    frame_id: str = setting(
        "The frame of the part that has the microphones: x ahead, y left.", "head_link"
    )
    min_confidence: float = setting(
        "Estimates less likely than this to be within 10° are not published. "
        "Above 0.5 it hides talkers who may be in front or behind, so no turn will settle that.",
        0.0,
        limits=(0, 1),
        live=True,
    )
    voice_message_type: str = setting(
        "The type of sound/voice. Empty: as audio_capture chooses for its message_type.", ""
    )
    hri: bool = setting(
        "Publish the talkers as ROS4HRI voices (REP 155), under /humans/voices. Needs hri_msgs.",
        False,
    )
    stream: StreamSettings
    audio: AudioInputSettings


class LocalizerNode(ConfigurableNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("localizer", **options)
        self.parameters = Parameters(self, LocalizerParameters, self._reconfigure)
        settings = self.parameters.current
        self._hri = HriVoices(self, settings.frame_id) if settings.hri else None
        model = load_model(settings.model, build_apart=True, on_build=self.get_logger().info)
        self._stream = StampedLocalizer(model, settings.stream, voices=settings.hri)
        self._topics = SoundTopics(self, settings.frame_id, len(model.azimuths))
        self._voice = VoiceTopic(self, settings.voice_message_type, settings.frame_id)
        self._yaw = YawInput(self, self._stream.head)
        self._audio = AudioInput(self, settings.audio, self._hear, microphones_of(model))
        self._last: Estimate | None = None
        self._withheld = False
        self._next_due = 0.0
        self._mute = Mute(self, self._stream.set_muted)
        self._speaking = Speaking(self, self._stream.set_speaking)
        self._notes = {"microphones": " ".join(blind)} if (blind := blind_spots(model)) else {}
        for note in self._notes.values():
            self.get_logger().info(note)
        if missing := self._stream.speech_note:
            self._notes["speech model"] = missing
            self.get_logger().warning(missing)
        Diagnostics(self, self._report, hardware_id=settings.model)

    def _reconfigure(self, settings: LocalizerParameters) -> None:
        self._audio.settings = settings.audio
        self._stream.settings = settings.stream

    def _hear(self, chunks: Sequence[AudioChunk]) -> None:
        self._yaw.poll()
        settings = self.parameters.current
        self._stream.voice = self._voice.is_wanted
        for stamped in self._stream.process(*chunks):
            self._last = estimate = stamped.estimate
            self._withheld = estimate.active and estimate.confidence < settings.min_confidence
            self._next_due = time.monotonic() + STOPPED_AFTER + chunks[-1].duration
            if self._withheld:
                silent = tuple(replace(source, active=False) for source in estimate.sources)
                estimate = replace(estimate, active=False, sources=silent)
            self._topics.publish(estimate, stamped.stamp)
            self._voice.publish(stamped)
            if self._hri:
                self._hri.publish(estimate, stamped.stamp, stamped.sample_rate)

    def _report(self) -> Report:
        self._yaw.poll()
        problem = self._audio.problem()
        if not problem and time.monotonic() > self._next_due:
            problem = Report(WARN, "Messages arrive, but hold no new audio: empty, or repeated.")
        if problem:
            self._topics.fall_silent()
            if self._hri:
                self._hri.fall_silent()
        values = self._audio.values() | self._notes | {"head": self._stream.yaw_note}
        if tilt := self._stream.tilt_note:
            values["tilt"] = tilt
        if self._last and self._last.sources and not problem:
            values["talkers"] = ", ".join(
                f"{one.id} at {math.degrees(one.azimuth):+.0f} deg" for one in self._last.sources
            )
        counts = asdict(self._stream.counts)
        values |= {name.replace("_", " "): round(count, 3) for name, count in counts.items()}
        return replace(problem or self._mute.problem() or self._hearing(), values=values)

    def _hearing(self) -> Report:
        last = self._last
        status = last.status if last else Status.QUIET
        if status.is_fault:
            return Report(ERROR, status.advice)
        if len(self._audio.publishers) > 1:
            return Report(WARN, "The audio has several publishers. Stop or remap all but one.")
        warnings = faults_of(last) if last else []
        if self._stream.lacks_tilt:
            warnings.append(self._stream.tilt_note)
        if speaking := self._speaking.problem():
            warnings.append(speaking.message)
        if warnings:
            return Report(WARN, " ".join(warnings))
        if self._withheld:
            return Report(OK, "A source is heard, but its confidence is below min_confidence.")
        return Report(OK, status.advice)
