"""The panels in the middle of the window."""
