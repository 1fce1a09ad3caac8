# Sony PlayStation Eye, with the lens ahead. A line: it cannot tell front from back, or height.
# From pseye.cfg of introlab/odas. The middle two are not in channel order. Never tried on hardware.
microphones:
  - [0.0, -0.03, 0.0]
  - [0.0, 0.01, 0.0]
  - [0.0, -0.01, 0.0]
  - [0.0, 0.03, 0.0]
channels: [0, 1, 2, 3]
devices: [USB Camera-B4.09.24.1]
