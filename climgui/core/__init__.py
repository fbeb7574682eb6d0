"""The ideas everything else shares. No Qt and no files."""
