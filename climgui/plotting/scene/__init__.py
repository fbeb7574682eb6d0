"""Views laid out and drawn once, on any `Surface`: Qt for the window, matplotlib for files. Imports neither."""
