"""Results in the window: their tabs, the answer column, and two side by side."""
