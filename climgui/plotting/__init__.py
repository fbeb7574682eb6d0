"""Views drawn with matplotlib, for saving."""
