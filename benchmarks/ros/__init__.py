"""The nodes' cost and endurance, on real ROS topics."""
