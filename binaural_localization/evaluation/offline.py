"""A recording through the same localizer as the node's, as fast as it can be read."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from binaural_localization.audio.recording import Event, Kind, ReadOptions, Recording
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.errors import BinauralError
from binaural_localization.io.recording import is_live
from binaural_localization.localization.mounting import microphones_of
from binaural_localization.localization.stamped import (
    LastSounds,
    StampedEstimate,
    StampedLocalizer,
    Step,
)
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.localization.yaw import AUTO
from binaural_localization.model.model import Model

_BATCH_SECONDS = 5.1
"""Of audio given to the localizer at once, which spreads the cost of a call."""
_BATCH_CHUNKS = 1000


def reading_for(model: Model, options: ReadOptions) -> ReadOptions:
    """How to open a recording so that it gives this model's microphones."""
    return replace(options, microphones=microphones_of(model))


def localize_recording(
    recording: Recording,
    model: Model,
    settings: StreamSettings | None = None,
    *,
    progress: Callable[[float], None] = lambda done: None,
    voice: bool = False,
    voices: bool = False,
    on_cut: Callable[[LastSounds], None] = lambda last: None,
) -> Iterator[StampedEstimate]:
    """Every estimate in turn. What went wrong with the stream is added to `recording.notes`."""
    localizer = StampedLocalizer(model, settings, voice=voice, voices=voices)
    for steps in hear_recording(recording, localizer):
        yield from localizer.follow(steps, on_cut)
        progress(recording.progress)


def hear_recording(
    recording: Recording,
    localizer: StampedLocalizer,
    on_truth: Callable[[Event], None] = lambda event: None,
) -> Iterator[list[Step]]:
    """The first half of that, some seconds at a time."""
    switches = {Kind.MUTE: localizer.set_muted, Kind.SPEAKING: localizer.set_speaking}
    batch: list[AudioChunk] = []
    seconds, enough = 0.0, 0.0 if is_live(recording.path) else _BATCH_SECONDS
    for event in recording.events():
        if event.kind is Kind.AUDIO:
            batch.append(event.message)
            seconds += event.message.duration
        elif event.kind is Kind.JOINTS:
            localizer.head.add_joint_state(event.message, event.arrival)
        elif event.kind is Kind.ODOMETRY:
            localizer.head.add_odometry(event.message, event.arrival)
        elif event.kind.is_truth:
            on_truth(event)
        switch = switches.get(event.kind)
        if switch or seconds > enough or len(batch) >= _BATCH_CHUNKS:
            yield list(localizer.hear(*batch))
            batch, seconds = [], 0.0
        if switch:
            switch(bool(event.message.data))
    last = [*localizer.hear(*batch), *localizer.hear_end()]
    if not localizer.has_heard:
        raise BinauralError(f"{recording.path} has less than 40 ms of audio. Record for longer.")
    recording.progress = 1.0
    yield last
    recording.notes += _notes(localizer, recording)


def _notes(localizer: StampedLocalizer, recording: Recording) -> Iterator[str]:
    head, counts = localizer.head, localizer.counts
    if head.neck_joint not in ("", AUTO) and not head.neck:
        raise BinauralError(
            f"{recording.path} has no states of the joint {head.neck_joint}. Its joints are: "
            f"{', '.join(sorted(head.joints_seen)) or 'none'}. Correct --neck-joint."
        )
    if (joint := localizer.settings.tilt_joint) and not head.tilt:
        raise BinauralError(
            f"{recording.path} has no states of the joint {joint}. Correct --tilt-joint."
        )
    if head.neck_joint and (Kind.JOINTS in recording.topics or head.base):
        choice = " --neck-joint names one." if head.joints_seen and not head.neck else ""
        yield localizer.yaw_note + choice
    if tilt := localizer.tilt_note:
        yield tilt + ("" if head.tilt else " Here they are --tilt-joint and --tilt-sign.")
    if counts.gaps:
        yield f"{counts.lost_seconds:.2f} s of audio are missing, in {counts.gaps} gap(s)."
    if counts.duplicates or counts.late:
        yield f"{counts.duplicates} repeated and {counts.late} late chunk(s) were dropped."
    if counts.restarts:
        yield f"The clock jumped or the rate changed {counts.restarts} time(s)."
