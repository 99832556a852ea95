# The same vortex on more and more ranks. Counts beyond the cores at hand are skipped, and appear in the prediction.
case: taylor_green.yaml
scaling: strong
set: {time.steps: 12, output.snapshots: none, output.history: none}
vary:
  ranks: [1, 2, 4, 8, 16, 32, 64]
  pressure.solver: [fft, pcg_multigrid]
repeats: 3
slurm: {time: "00:20:00", ranks_per_node: 32}
