# The four microphones on Pepper's head, as bare microphones: `binaural calibrate` learns the shell.
# From pepper.cfg of introlab/odas, in the order of the channel map that naoqi_driver2 sends
# (src/event/audio.cpp). Never tried on hardware.
microphones:
  - [-0.0267, 0.0343, 0.0]   # rear left
  - [-0.0267, -0.0343, 0.0]  # rear right
  - [0.0313, 0.0343, 0.0]    # front left
  - [0.0313, -0.0343, 0.0]   # front right
channels: [0, 1, 2, 3]
