# Seeed reSpeaker XVF3800 with the six-channel USB firmware: channels 0 and 1 are processed.
# From python_control/readme.md of respeaker/reSpeaker_XVF3800_USB_4MIC_ARRAY: the firmware's
# AEC_MIC_ARRAY_GEO. Never tried on hardware.
# Ahead is between the microphones of channels 2 and 3. The maker does not say which face of the
# board is up in this frame, and draws its angles clockwise on the face with the logo. So run
# `binaural check`. If left and right are exchanged, the channels are [3, 2, 5, 4].
microphones:
  - [0.033, -0.033, 0.0]
  - [0.033, 0.033, 0.0]
  - [-0.033, 0.033, 0.0]
  - [-0.033, -0.033, 0.0]
channels: [2, 3, 4, 5]
devices: [XVF3800 4-Mic Array]
