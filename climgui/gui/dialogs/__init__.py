"""Dialogs. None runs its own event loop: each hands its answer to a callback."""
