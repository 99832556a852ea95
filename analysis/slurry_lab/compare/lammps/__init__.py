"""The beds, contact laws and scripts of the comparison with LAMMPS."""
