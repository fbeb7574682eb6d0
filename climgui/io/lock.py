"""The netCDF library crashes when two threads use it, even on different files.

Hold this lock round every open, read, write and close, a block at a time. The window's thread never takes it.
"""

import threading

FILE_LOCK = threading.RLock()
