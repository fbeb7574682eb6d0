"""The R child process: the only rpy2 import."""
