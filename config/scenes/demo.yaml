# What `binaural demo` plays. Angles are in the room: 0 is the neck's centre, and left is positive.
duration_s: 33
head: kemar
neck: {limits_deg: [-120, 120], max_speed_deg_s: 120}
room: {rt60_s: 0.3, direct_to_reverberant_db: 6}
fan: {azimuth_deg: 150, level_db: -48}
servo: {level_db: -40}
diffuse_noise_db: -50

talkers:
  - {sound: reader, azimuth_deg: 50, start_s: 1.5, duration_s: 3.5}
  - {sound: cards, azimuth_deg: -30, start_s: 9, duration_s: 3.5}
  # Behind the head, and beyond the neck's reach.
  - {sound: commands, azimuth_deg: -165, start_s: 13.5, duration_s: 4}
  # Walks from the right to the left, as {seconds: degrees}.
  - {sound: reader, from_s: 3.6, azimuth_deg: {20: -70, 25: 60}, start_s: 18.5, duration_s: 7}
  # Speaks over the music, on the other side of the head.
  - {sound: cards, from_s: 4, azimuth_deg: 105, start_s: 29, duration_s: 3.5}

# As loud as the talkers.
sounds:
  - {sound: bark, azimuth_deg: -10, start_s: 5.7}
  - {sound: music, azimuth_deg: 5, start_s: 26.5, duration_s: 6.5}
