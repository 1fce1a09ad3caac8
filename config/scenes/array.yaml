# What `binaural demo --scene array` plays: four microphones on a head that turns and tilts.
duration_s: 24
head: array:respeaker_usb
neck: {limits_deg: [-170, 170], tilt_limits_deg: [-30, 50], max_speed_deg_s: 120}
room: {rt60_s: 0.3, direct_to_reverberant_db: 6}
servo: {level_db: -45}
diffuse_noise_db: -50

talkers:
  # Behind the head and above it.
  - {sound: reader, azimuth_deg: 140, elevation_deg: 35, start_s: 1.5, duration_s: 4.5}
  - {sound: cards, azimuth_deg: 40, elevation_deg: 15, start_s: 10.5, duration_s: 4}
  - {sound: commands, azimuth_deg: -60, elevation_deg: 40, start_s: 18.5, duration_s: 4.5}

sounds:
  - {sound: phone, azimuth_deg: -30, elevation_deg: 10, start_s: 6.7}

# The robot's own voice, 8 dB above the talkers.
loudspeaker:
  says: [{sound: reader, from_s: 3.6, start_s: 15, duration_s: 3, level_db: -22}]
