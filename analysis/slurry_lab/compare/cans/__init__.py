"""The flows and the runs of the comparison with CaNS."""
