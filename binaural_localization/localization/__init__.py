"""The streaming localizer: activity, channel health and stamped streams."""
