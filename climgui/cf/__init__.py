"""What the numbers mean: calendars, time axes, seasons, units, quantities and grids. No files."""
