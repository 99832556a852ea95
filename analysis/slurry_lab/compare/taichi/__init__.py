"""An MLS-MPM for Taichi, and the blocks that it and Slurry both run."""
