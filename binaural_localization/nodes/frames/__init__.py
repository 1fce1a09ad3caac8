"""Talkers as the rest of a robot knows things: TF frames and ROS4HRI voices."""
