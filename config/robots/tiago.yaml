# PAL TIAGo, from tiago_robot (humble-devel): head.urdf.xacro and head_controller.yaml.
# Never tried on hardware. Stop PAL's head manager first, if it runs: it moves the head too.
/**:
  ros__parameters:
    microphones_on: body  # they are below the head, and the neck does not turn them
    frame_id: base_link
    neck_joint: head_1_joint
    neck_min_deg: -70.0  # the joint has ±75°, and soft limits 4° inside that
    neck_max_deg: 70.0
    tilt_joint: head_2_joint
    tilt_sign: 1
    # The head tilts only if you give these, as in your own parameter file:
    # tilt_min_deg: -30.0  # the joint has -60° (down) to 45°
    # tilt_max_deg: 40.0
    command_type: trajectory
    command_topic: head_controller/joint_trajectory
    command_joints: [head_1_joint, head_2_joint]
    max_speed_deg_s: 100.0  # the joint has 172
