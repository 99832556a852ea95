"""`slurry-lab study`: from a study file to a folder of runs, one table of results and a report."""
