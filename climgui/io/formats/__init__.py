"""Finding files and opening each format. What the variables mean is left to `io.layout`."""
