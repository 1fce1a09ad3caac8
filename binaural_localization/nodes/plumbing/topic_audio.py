"""A ROS audio topic as a plain stream of chunks, for the commands that guide a person."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.errors import BinauralError
from binaural_localization.nodes.plumbing.audio_input import AudioInput, AudioInputSettings
from binaural_localization.nodes.plumbing.diagnostics import ERROR
from binaural_localization.nodes.plumbing.session import Session

PATIENCE_SECONDS = 10.0


def topic_chunks(
    topic: str,
    settings: AudioInputSettings,
    microphones: Microphones,
    on_device_channels: Callable[[list[int]], None],
) -> Generator[AudioChunk, None, None]:
    """Until closed. A topic that stays silent or cannot be read raises the reason."""
    try:
        for name in (topic, *settings.channel_topics):
            validate_topic_name(name)
    except InvalidTopicNameException:
        raise BinauralError(f"{name!r} is not a topic's name. See `ros2 topic list`.") from None
    with Session(["--ros-args", "--remap", f"audio:={topic}"]) as session:
        node = session.add(Node(f"binaural_{os.getpid()}"))
        chunks: deque[AudioChunk] = deque()
        audio = AudioInput(node, settings, chunks.extend, microphones)
        audio.watch_capture(on_device_channels)
        while True:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not chunks:
                session.executor.spin_once(timeout_sec=0.1)
                problem = None if chunks else audio.problem()
                if problem and (problem.level == ERROR or time.monotonic() > deadline):
                    raise BinauralError(problem.message.replace("audio_topic", "--topic"))
            yield chunks.popleft()
