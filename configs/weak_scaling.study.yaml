# The work grows with the ranks: px, py and pz are their most even factors, and each rank has one period of the vortex.
case: taylor_green.yaml
scaling: weak
set:
  domain.size: [2*pi*px, 2*pi*py, 2*pi*pz]
  domain.cells: [64*px, 64*py, 64*pz]
  time.steps: 22
  output.snapshots: none
  output.history: none
vary:
  ranks: [1, 2, 4, 8, 64, 512]
repeats: 3
