# A pan and tilt head on ros2_control's joint_trajectory_controller. Never tried on hardware.
# These names are only a common choice: copy this file, and take yours from your controller's
# parameters and your URDF. Nothing moves while a joint named here is missing from joint_states.
/**:
  ros__parameters:
    neck_joint: head_pan_joint
    neck_min_deg: -60.0
    neck_max_deg: 60.0
    # The localizer allows for the tilt given the first two. The head tilts given all four.
    # tilt_joint: head_tilt_joint
    # tilt_sign: -1  # 1 if a positive position lifts the face
    # tilt_min_deg: -30.0
    # tilt_max_deg: 15.0
    command_type: trajectory  # forward, for a forward_command_controller's <controller>/commands
    command_topic: head_controller/joint_trajectory
    command_joints: [head_pan_joint, head_tilt_joint]  # all of them: a partial list is rejected
    max_speed_deg_s: 90.0
