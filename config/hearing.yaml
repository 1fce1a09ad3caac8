# Parameters for hearing.launch.xml. Copy this file, change it, and pass it as params_file:=.
# The values shown are the defaults, and the commented ones are examples. A value here overrides
# the robot's profile; model:= and device:= override both. docs/nodes.md lists every parameter.

# For all the nodes, unless robot:= says it: the microphones and how they sit on the robot.
# The model belongs here because audio_capture takes the channels of an array from it.
# /**:
#   ros__parameters:
#     model: array:respeaker_usb   # Or /home/robot/head.npz, kemar, pair:0.058. No default.
#     channels: [1, 2, 3, 4]   # To calibrate an array behind audio_capture: the calibrator reads it too.
#     frame_id: head_link      # The frame of the head, from your URDF: x ahead, y left.
#     neck_joint: head_pan     # The joint in joint_states that turns the head.
#     neck_sign: -1            # If a positive joint position turns the head right.
#     tilt_joint: head_tilt    # The joint that tilts the head, and with it always:
#     tilt_sign: -1            # -1 if a positive position lowers the face, 1 if it lifts it.
#     microphones_on: body     # If the neck does not turn them. frame_id is then on the body.
#     mounting_yaw_deg: 90.0   # If the microphones face left of the x axis of the frame.
#     audio_latency_s: 0.05    # If the stamps of the audio driver are late.
#     ears: [1, 2]             # With another driver: which of its channels.
#     sample_rate: 16000       # With a driver that does not state its format: these three.
#     channel_count: 6
#     sample_format: S16LE

/**/audio_capture:
  ros__parameters:
    device: ""                 # Part of a name from `binaural devices`. Empty: the default input.
    chunk_s: 0.04
    # channels: [1, 0]         # Left ear, right ear. Otherwise an array model's own, or 0 and 1.
    # sample_rate: 16000       # Otherwise the rate of the device.

/**/localizer:
  ros__parameters:
    speech_model: auto         # Or none, or the path of silero_vad.onnx.
    activity_threshold: 3.0    # Higher if noise is reported, lower if quiet talkers are missed.
    min_confidence: 0.0        # Publish only estimates at least this likely to be within 10 degrees.
    mute_tail_s: 0.3           # Stay muted this long after sound/mute goes false.
    speaking_tail_s: 0.3       # Expect its own voice this long after sound/speaking goes false.
    max_backlog_s: 1.0         # Drop audio that has waited longer than this.

# With turn_head:=true and no robot:=, describe the neck here too. The files in config/robots are
# examples, and docs/turning.md explains them.
