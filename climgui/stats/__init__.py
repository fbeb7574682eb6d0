"""Statistics and kernels that analyses share. Arrays in, arrays out."""
