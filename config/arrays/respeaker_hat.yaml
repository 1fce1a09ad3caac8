# Seeed ReSpeaker 4-Mic Array for Raspberry Pi, with the LEDs up.
# From respeaker_4_mic_array.cfg of introlab/odas. Seeed's drawing also numbers the microphones
# clockwise. Never tried on hardware.
# Ahead is the corner with MIC_3 (channel 2). With the edge between MIC_2 and MIC_3 ahead, set
# mounting_yaw_deg to -45. The driver has been reported to start with its channels shifted by two
# at times (respeaker/seeed-voicecard, issue 145), which turns every direction by 180 degrees.
microphones:
  - [-0.0405, 0.0, 0.0]
  - [0.0, 0.0405, 0.0]
  - [0.0405, 0.0, 0.0]
  - [0.0, -0.0405, 0.0]
channels: [0, 1, 2, 3]
devices: [seeed-4mic-voicecard]
