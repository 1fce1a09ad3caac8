"""rosbag2's recorder and player, for the launch files that start them."""

import posixpath
import re

from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.processes import Command

REPLAY = "/replay"
CLOCK_RATE = 200
"""Hz."""
SHORTEST_DELAY = 0.001
"""Seconds. The player refuses zero."""
_SOUND = ("sound/mute", "sound/speaking", "sound/active", "sound/direction", "sound/talkers")
_SHARED = ("tf", "tf_static", "/tf", "/tf_static", "/diagnostics")


def recorder(given: Arguments) -> Command:
    """Records this robot's topics, and no other's."""
    topics = {
        posixpath.normpath(posixpath.join(given.namespace(), name))
        for name in (*_inputs(given).values(), *_SOUND, *_SHARED)
    }
    pattern = f"^({'|'.join(map(re.escape, sorted(topics)))})$"
    words = ["ros2", "bag", "record", "--output", given["record"], "--regex", pattern]
    if given.flags("use_sim_time").get("use_sim_time"):
        words.append("--use-sim-time")
    return Command("record", words)


def player(given: Arguments) -> Command:
    """Plays the localizer's inputs alone, under `REPLAY`, where they cannot reach a robot."""
    inputs = _inputs(given) | {
        "sound/mute": given["mute_topic"],
        "sound/speaking": given["speaking_topic"],
    }
    moved = {f"/{topic.lstrip('/')}": f"{REPLAY}/{ours}" for ours, topic in inputs.items()}
    words = ["ros2", "bag", "play", given["bag"], "--disable-keyboard-controls"]
    words += ["--clock", str(CLOCK_RATE), "--rate", str(given.number("rate"))]
    words += ["--delay", str(given.number("delay") or SHORTEST_DELAY)]
    words += ["--loop"] if given.flag("loop") else []
    words += ["--topics", *moved, "--remap", f"__ns:={REPLAY}", f"/clock:={REPLAY}/clock"]
    return Command("player", [*words, *(f"{old}:={new}" for old, new in moved.items())])


def mono_topics(given: Arguments) -> dict[str, str]:
    """The localizer's `channel_topics`, by the names that they have in a replay."""
    topics = given.localizer_parameter("channel_topics", [])
    topics = topics if isinstance(topics, list) else []  # The localizer says what is wrong.
    return {f"audio/channel{index}": str(topic) for index, topic in enumerate(topics)}


def _inputs(given: Arguments) -> dict[str, str]:
    """The topic that stands for each of the localizer's own names."""
    audio = given["audio_topic"]
    return {
        "audio": audio,
        "audio_info": posixpath.join(posixpath.dirname(audio), "audio_info"),
        "joint_states": given["joint_states_topic"],
        "odom": given["odom_topic"],
        **mono_topics(given),
    }
