"""Views laid out and drawn once, on any `Surface`: matplotlib for files (`paper`), and Qt for the window."""
