# Seeed ReSpeaker USB Mic Array (v2.0) with the six-channel firmware: channel 0 is processed,
# 1 to 4 are the microphones, and 5 is the playback.
# From README.md and odas.cfg of respeaker/usb_4_mic_array. Never tried on hardware.
# Ahead is towards the microphone of channel 3. If it faces elsewhere, set mounting_yaw_deg.
microphones:
  - [-0.032, 0.0, 0.0]
  - [0.0, -0.032, 0.0]
  - [0.032, 0.0, 0.0]
  - [0.0, 0.032, 0.0]
channels: [1, 2, 3, 4]
stream_channels: 6
devices: [ReSpeaker 4 Mic Array]
