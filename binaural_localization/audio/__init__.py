"""Sound on its way in and out: chunks, files, the device, messages and their timing."""
