"""Times Slurry and a peer side by side."""
