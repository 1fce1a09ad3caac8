"""The names of the audio topics."""

from rclpy.node import Node


def info_topic(node: Node) -> str:
    """`audio_info`: beside `audio`, wherever that is remapped to, unless it is remapped itself."""
    name = node.resolve_topic_name("audio_info")
    if name != node.resolve_topic_name("audio_info", only_expand=True):
        return name
    return node.resolve_topic_name("audio").rpartition("/")[0] + "/audio_info"
