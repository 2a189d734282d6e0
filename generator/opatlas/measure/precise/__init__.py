"""What precise kernels add to verification: their own sweep, and whether `emit` gives them."""
