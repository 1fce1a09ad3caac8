"""Reading and writing ROS bags, with no ROS installed."""
