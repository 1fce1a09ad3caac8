"""The `audio_capture` node: the microphones' channels of a sound device on `audio`."""

import threading
import time
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from binaural_localization.audio.channels import NO_MODEL, Microphones
from binaural_localization.audio.device import CapturedChunk, CaptureSettings, Microphone
from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import read_array
from binaural_localization.model.channels import stored_microphones
from binaural_localization.nodes.plumbing.audio_topics import SENT_CHANNELS, AudioOutput
from binaural_localization.nodes.plumbing.clock import ros_time_at
from binaural_localization.nodes.plumbing.diagnostics import ERROR, OK, WARN, Diagnostics, Report
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters
from binaural_localization.settings import setting
from binaural_localization.text_file import user_path

RETRY_SECONDS = 1.0
OVERFLOW_WARNING_SECONDS = 5.0
RESEND_SECONDS = 0.4
"""How long lost audio may be sent again. All that follows it waits, so this bounds the delay."""
REORDERED = (
    "These channels are not in the device's order, and this node has no model. If the localizer's "
    "model names its channels, as an array file can, give it to this node too: otherwise they are "
    "put in order twice, and the directions are wrong."
)


@dataclass(frozen=True)
class AudioCaptureParameters:
    capture: CaptureSettings
    model: str = setting(
        "The localizer's model. Only its microphones' channels are read, which an array needs.", ""
    )
    frame_id: str = setting("The head's frame: x ahead, y left.", "head_link")
    message_type: str = setting(
        "Empty for the first that is installed of audio_common_msgs/AudioDataStamped, "
        "audio_common_msgs/AudioStamped and std_msgs/Float32MultiArray.",
        "",
    )
    stamp_arrays: bool = setting(
        "Give a MultiArray its capture time, in the label of a third dimension of size 1.", False
    )


class AudioCaptureNode(ConfigurableNode):
    """Reads and publishes in a thread of its own, so that the executor need not wake for audio."""

    # rclpy also destroys a node whose constructor has failed.
    _thread: threading.Thread | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__("audio_capture", **options)
        given = Parameters(self, AudioCaptureParameters).current
        depth = max(round(RESEND_SECONDS / given.capture.chunk_s), 3)
        self._audio = AudioOutput(
            self, given.message_type, depth, given.frame_id, given.stamp_arrays
        )
        self._microphones = _microphones_in(given.model)
        self._microphone = Microphone(given.capture, self._microphones)
        channels = given.capture.channels
        if len(channels) > 2 and list(channels) != sorted(channels) and not given.model:
            self.get_logger().warning(REORDERED)
        chosen = np.array([self._microphones.wanted(channels)])
        self._sent = self._microphones.as_stream(chosen)[0].tolist()
        self._state = Report(OK, "Opening the device.")
        self._chunks = self._overflows = self._openings = 0
        self._lost_seconds = self._warn_until = 0.0
        self._stopping = threading.Event()
        Diagnostics(self, self._report, hardware_id=given.capture.device)
        self._thread = threading.Thread(target=self._keep_capturing, daemon=True)
        self._thread.start()

    def destroy_node(self) -> None:
        while self._thread and self._thread.is_alive():
            self._stopping.set()
            self._microphone.interrupt()
            self._thread.join(0.1)
        super().destroy_node()

    def _keep_capturing(self) -> None:
        while not self._stopping.is_set():
            try:
                self._capture()
            except (BinauralError, OSError) as error:
                self._state = Report(ERROR, f"{error} Trying again every second.")
                self._stopping.wait(RETRY_SECONDS)

    def _capture(self) -> None:
        with closing(self._microphone.chunks()) as chunks:
            for number, chunk in enumerate(chunks):
                if number == 0:
                    self._announce(chunk)
                self._publish(chunk)

    def _announce(self, chunk: CapturedChunk) -> None:
        self._openings += 1
        self._state = Report(OK, f"Capturing '{self._microphone.name}' at {chunk.sample_rate} Hz.")

    def _publish(self, chunk: CapturedChunk) -> None:
        if chunk.overflowed:
            self._overflows += 1
            self._lost_seconds += chunk.lost
            self._warn_until = time.monotonic() + OVERFLOW_WARNING_SECONDS
        samples = self._microphones.as_stream(chunk.samples)
        self._audio.publish(samples, chunk.sample_rate, ros_time_at(self, chunk.time))
        self._chunks += 1

    def _report(self) -> Report:
        if self._thread and not self._thread.is_alive():
            raise BinauralError("Capture has stopped, for the reason above.")
        state = self._state
        if state.level == OK and time.monotonic() < self._warn_until:
            state = Report(
                WARN, "Audio was lost: the input overflowed. Free some CPU, or raise chunk_s."
            )
        values = {
            "audio type": self._audio.type_name,
            SENT_CHANNELS: self._sent,
            "chunks": self._chunks,
            "overflows": self._overflows,
            "lost seconds": round(self._lost_seconds, 3),
            "times opened": self._openings,
        }
        return replace(state, values=values)


def _microphones_in(model: str) -> Microphones:
    """Without building a geometry's model, which takes seconds and much memory."""
    kind, _, name = model.strip().partition(":")
    if kind.lower() == "array":
        array = read_array(name)
        return Microphones(len(array.positions), array.channels)
    # Any other name is of two ears, or is a file that only the localizer's computer has.
    path = user_path(model.strip())
    return stored_microphones(path) if path.is_file() else NO_MODEL
