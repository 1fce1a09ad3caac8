"""The settings of a `StampedLocalizer`: parameters of the node, and options of the commands."""

from dataclasses import dataclass

from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.mounting import Mounting, NeckConvention, TiltConvention
from binaural_localization.localization.yaw import AUTO
from binaural_localization.settings import setting
from binaural_localization.voices import silero


@dataclass(frozen=True)
class StreamSettings(NeckConvention, TiltConvention, Mounting):
    """How the microphones sit on the robot, and when they are listened to."""

    neck_joint: str = setting(
        "The joint in joint_states that turns the head. 'auto' takes the one whose name says so "
        "(head_yaw, neck_pan, head_1_joint and the like). Empty: the head is still.",
        AUTO,
    )
    audio_latency_s: float = setting(
        "How late the audio's stamps are, as with a driver that stamps on arrival.",
        0.0,
        unit="s",
        limits=(-1, 2),
    )
    front_only: bool = setting(
        "True where nobody can be behind the robot, as when it stands against a wall. "
        "Ahead is where the neck's centre faced at the start.",
        False,
    )
    speech_model: str = setting(
        "What tells speech from other sounds: auto for the installed silero-vad package's model, "
        "if any; the path of Silero VAD's ONNX file; or none.",
        silero.AUTO,
    )
    activity_threshold: float = setting(
        "How clearly a sound must come from one direction to count. "
        "Raise it if noise is reported, lower it if quiet talkers are missed.",
        DEFAULT_THRESHOLD,
        unit="standard deviations above chance",
        limits=(1, 30),
        live=True,
    )
    mute_tail_s: float = setting(
        "How much audio is still ignored after sound/mute goes false, while the echo dies.",
        0.3,
        unit="s",
        limits=(0, 10),
        live=True,
    )
    speaking_tail_s: float = setting(
        "How long the robot's own voice is still expected after sound/speaking goes false, "
        "while the echo dies.",
        0.3,
        unit="s",
        limits=(0, 10),
        live=True,
    )

    @property
    def speech_choice(self) -> silero.SpeechModel:
        """`speech_model` as the `Localizer` takes it."""
        text = self.speech_model.strip()
        return {"": None, "none": None, silero.AUTO: silero.AUTO}.get(text.lower(), text)
