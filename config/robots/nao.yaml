# NAO on naoqi_driver2, from its teleop subscriber and nao.urdf. Never tried on hardware.
# Basic Awareness turns the head too. On the robot, first run:
#   qicli call ALAutonomousLife.setState disabled
#   qicli call ALMotion.wakeUp
/**:
  ros__parameters:
    frame_id: Head
    neck_joint: HeadYaw
    neck_min_deg: -90.0  # the joint has ±119.5°
    neck_max_deg: 90.0
    tilt_joint: HeadPitch
    tilt_sign: -1
    # The head tilts only if you give these, as in your own parameter file:
    # tilt_min_deg: -25.0  # the joint has -38.5° (up) to 29.5°, and less when turned
    # tilt_max_deg: 15.0
    command_type: naoqi
    command_topic: /joint_angles  # the driver's name for it is absolute
    command_rate_hz: 25.0  # each setpoint is a call over the network
    naoqi_full_speed_deg_s: 473.0
    max_speed_deg_s: 120.0
    stale_after_s: 0.8  # audio comes in 170 ms buffers
