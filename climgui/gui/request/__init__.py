"""The left column: what the user asks, in three steps, and Run."""
