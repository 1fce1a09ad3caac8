"""Self-calibration: steps the neck past one source, and writes a model of the head."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from std_msgs.msg import String

from binaural_localization.audio.channels import LAST_CHANNEL, check_named
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.latency import latency_note
from binaural_localization.calibration.output import check_output, fit, write
from binaural_localization.calibration.sweep import Sweep, SweepSettings
from binaural_localization.calibration.take_folder import TakeWriter
from binaural_localization.calibration.takes import hear_takes
from binaural_localization.calibration.yaw_chunks import YawChunker
from binaural_localization.errors import BinauralError
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.mounting import Mounting
from binaural_localization.model.model import Model
from binaural_localization.nodes.plumbing.audio_input import AudioInput, AudioInputSettings
from binaural_localization.nodes.plumbing.diagnostics import OK, WARN, Diagnostics, Report
from binaural_localization.nodes.plumbing.mute import Mute, Speaking
from binaural_localization.nodes.plumbing.neck import NeckTopics
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters
from binaural_localization.nodes.plumbing.qos import LATCHED
from binaural_localization.settings import setting
from binaural_localization.text_file import user_path

TICK_SECONDS = 0.1
PACE = 0.5
"""The share of the neck's top speed."""
OUTAGE_SECONDS = 5.0
"""For how long the audio or the neck may be missing, once the sweep has begun."""
_OTHER_CHANNELS = (
    "audio_capture sends the device's channels {}, but 'channels' is {} here, so the model would "
    "listen to the wrong ones. Start audio_capture without a model, and give both nodes the same "
    "'channels'."
)
_REVERSED_NECK = (
    "The channels are right, so the neck is reversed: change neck_sign. The recordings are "
    "good with --clockwise, provided that mounting_yaw_deg is 0."
)


@dataclass(frozen=True)
class CalibratorParameters:
    neck: NeckSettings
    sweep: SweepSettings
    audio: AudioInputSettings
    mounting: Mounting
    output: str = setting("The model to write (.npz). The recordings go in a folder beside it.")
    channels: tuple[int, ...] = setting(
        "For an array behind audio_capture, the same as that node's: the device's channel for "
        "each microphone. The model remembers them. With another driver, set ears instead.",
        (),
        limits=(0, LAST_CHANNEL),
    )
    audio_latency_s: float = setting("As for the localizer.", 0.0, unit="s", limits=(-1, 2))

    @property
    def array_channels(self) -> tuple[int, ...]:
        """Where an array's microphones are on its device. Empty for two ears."""
        ears = self.audio.ears or range(len(self.channels or self.audio.channel_topics))
        if len(ears) <= 2:
            return ()
        return tuple(self.channels[one] if len(self.channels) > 2 else one for one in ears)

    @property
    def stream(self) -> AudioInputSettings:
        """`audio`, with all of an array that audio_capture has chosen."""
        return replace(self.audio, ears=self.audio.ears or tuple(range(len(self.array_channels))))

    def __post_init__(self) -> None:
        check_named(self.channels, "'channels'")
        if len(self.channels) > 2 and max(self.audio.ears, default=0) >= len(self.channels):
            raise BinauralError(
                f"audio_capture sends only the {len(self.channels)} 'channels', so 'ears' cannot "
                f"be {list(self.audio.ears)}. Leave 'ears' out."
            )
        if not self.mounting.on_head:
            raise BinauralError(
                "microphones_on is body, so turning the neck shows nothing of them. "
                "Record round the robot instead, with `binaural calibrate --topic audio`."
            )


class CalibratorNode(ConfigurableNode):
    """Exits when the model is written, or with the reason why none was."""

    def __init__(self, **options: Any) -> None:
        super().__init__("calibrator", **options)
        self.parameters = Parameters(self, CalibratorParameters)
        given = self.parameters.current
        self.finished = False
        self._output = user_path(given.output).absolute()
        check_output(self._output)
        self._writer = TakeWriter(self._output, given.array_channels)
        self._centre, limits = given.neck.centre, given.neck.limits
        self.sweep = Sweep(
            given.sweep,
            (limits.lowest - self._centre, limits.highest - self._centre),
            self._writer,
            given.mounting.mounting_yaw,
            given.array_channels,
        )
        self._neck = NeckTopics(self, given.neck)
        self._chunker = YawChunker(self._neck.head, given.audio_latency_s, self._centre)
        self._audio = AudioInput(self, given.stream, self._on_chunks)
        self._mute, self._speaking = Mute(self, self._on_mute), Speaking(self, self._on_speaking)
        self._audio.watch_capture(self._on_device_channels)
        self._prompts = self.create_publisher(String, "~/prompt", LATCHED)
        self._prompt = self.sweep.prompt
        self._sent: float | None = None
        self._interrupted = False
        self._in_order_at = time.monotonic()
        self._fitted: Future[Model] | None = None
        self._stage = ""
        self.create_timer(TICK_SECONDS, self._step)
        self._diagnostics = Diagnostics(self, self._report, given.neck.neck_joint)

    def destroy_node(self) -> None:
        """Ctrl-C means stop, so the neck brakes where it is."""
        # rclpy also calls this on a node that refused its parameters.
        if hasattr(self, "_neck"):
            self._neck.close()
            if self._writer.path:
                self.get_logger().info(self._writer.whereabouts())
        super().destroy_node()

    def _on_chunks(self, chunks: Sequence[AudioChunk]) -> None:
        pieces = [piece for chunk in chunks for piece in self._chunker.add(chunk)]
        if not self._problem():
            for piece in pieces:
                self.sweep.hear(piece)

    def _on_device_channels(self, sent: list[int]) -> None:
        named = list(self.parameters.current.channels)
        if len(sent) > 2 and sent != (named or list(range(len(sent)))):
            self.sweep.abandon(_OTHER_CHANNELS.format(sent, named))

    def _on_mute(self, muted: bool) -> None:
        self._chunker.muted = muted

    def _on_speaking(self, speaking: bool) -> None:
        self._chunker.speaking = speaking

    def _problem(self) -> str:
        """Why the sweep cannot go on now; empty if it can."""
        if report := self._neck.problem():
            return report.message
        if self.sweep.finished:
            return ""
        if report := self._audio.problem():
            return report.message
        if self._neck.head.neck.at(self._chunker.latest) is None:
            return "The audio's stamps are far from those of joint_states. Synchronize the clocks."
        return ""

    def _step(self) -> None:
        problem = self._problem()
        if not problem:
            self._in_order_at = time.monotonic()
        lost = self._sent is not None and time.monotonic() > self._in_order_at + OUTAGE_SECONDS
        if lost and not self.sweep.finished:
            self.sweep.abandon(problem)
        if not problem and self._fitted is None:
            self._ask(self.sweep.prompt)
        goal, neck = self.sweep.goal, self._neck.neck
        self._interrupted |= neck.check() is not None
        due = (goal != self._sent or self._interrupted) and self._neck.has_controller
        if goal is not None and due and neck.go(self._centre + goal, PACE):
            self._sent, self._interrupted = goal, False
        self._neck.keep_streaming()
        if self.sweep.finished and not neck.is_moving and (goal == self._sent or lost):
            self._conclude()

    def _conclude(self) -> None:
        if self.sweep.failure:
            raise BinauralError(self.sweep.failure)
        if self._fitted is None:
            self._fitted = Future()
            # In the background, so that diagnostics go on and Ctrl-C is heard.
            threading.Thread(target=self._fit, args=[self._fitted], daemon=True).start()
        elif self._fitted.done() and not self.finished:
            self._ask(write(self._fitted.result(), self._output))
            self.finished = True

    def _fit(self, result: "Future[Model]") -> None:
        def progress(stage: str, done: int, total: int) -> None:
            self._stage = f"{stage}: {25 * (4 * done // total)} %"

        try:
            given, folder = self.parameters.current, self._writer.takes()
            verdict = assess(
                hear_takes(folder.takes()),
                folder.floor(),
                _REVERSED_NECK,
                progress,
                left=self.sweep.side_check.side,
                mounting_yaw=given.mounting.mounting_yaw,
                channels=given.array_channels,
            )
            latency = latency_note(self.sweep.latency, given.audio_latency_s)
            for line in (*self.sweep.notes, latency, *verdict.summary()):
                self.get_logger().info(line)
            result.set_result(fit(verdict, "self-calibration", progress, given.array_channels))
        except Exception as error:
            result.set_exception(error)

    def _ask(self, prompt: str) -> None:
        if prompt != self._prompt:
            self._prompt, self._stage = prompt, ""
            self._diagnostics.publish()
            self._prompts.publish(String(data=prompt))

    def _report(self) -> Report:
        if not self.sweep.finished and (problem := self._problem()):
            return Report(WARN, problem, self._audio.values())
        if (self._chunker.muted or self._chunker.speaking) and not self.sweep.finished:
            lasting = self._mute.problem() or self._speaking.problem()
            return lasting or Report(OK, Status.MUTED.advice)
        return Report(OK, self._stage or self._prompt)
