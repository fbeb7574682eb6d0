"""From a selection to prepared values: planning what to read, reading it in blocks, and each step after."""
