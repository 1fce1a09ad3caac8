# Pollen Reachy 2, from reachy2_core's controllers and orbita3d_control's URDF.
# Never tried on hardware. Turn the head's motors on first, and send it no goals through the SDK.
# It names no tilt_joint: neck_pitch comes before neck_yaw, so it rolls a head that is turned.
/**:
  ros__parameters:
    frame_id: head
    neck_joint: neck_yaw
    neck_min_deg: -75.0  # the joint has ±90°
    neck_max_deg: 75.0
    command_type: forward
    command_topic: neck_forward_position_controller/commands
    command_joints: [neck_roll, neck_pitch, neck_yaw]
    command_rate_hz: 100.0
    max_speed_deg_s: 100.0
