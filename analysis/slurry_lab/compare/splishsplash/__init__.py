"""The dam break that Slurry and SPlisHSPlasH both run, and the script that runs it in the latter."""
