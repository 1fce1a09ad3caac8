"""Where to look and how to move: decisions that need no ROS."""
