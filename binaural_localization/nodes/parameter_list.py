"""The parameters of all our nodes. scripts/build_reference.py writes this file.

To find them at run time, each node would have to import all the others, which costs 60 MB.
"""

OURS = frozenset(
    """
    activity_threshold
    audio_latency_s
    best_effort
    channel_count
    channel_topics
    channels
    chunk_s
    command_joints
    command_rate_hz
    command_topic
    command_type
    confirm_s
    dead_band_deg
    device
    ears
    frame_id
    front_only
    give_way_s
    hold_s
    look_at_distance_m
    loop
    max_acceleration_deg_s2
    max_backlog_s
    max_speed_deg_s
    message_type
    microphones_on
    min_confidence
    model
    mounting_yaw_deg
    mute_tail_s
    naoqi_full_speed_deg_s
    neck_centre_deg
    neck_joint
    neck_max_deg
    neck_min_deg
    neck_sign
    output
    patience_s
    probe_deg
    rear
    return_after_s
    sample_format
    sample_rate
    scene
    settle_s
    speaking_tail_s
    stale_after_s
    stamp_arrays
    start_enabled
    step_deg
    take_s
    tilt_centre_deg
    tilt_joint
    tilt_sign
    wrong_way_talkers
    """.split()  # noqa: SIM905
)
