"""What the window asks its workers to do. Nothing here touches Qt.

The window imports these modules before its first paint, so they import the heavy libraries only where used.
"""
