"""The head turner in a closed loop, without ROS."""
