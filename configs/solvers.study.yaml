# Preconditioned conjugate gradients against relaxation, at sizes that take under a minute on two cores.
# For a paper, add larger grids and more ranks, raise time_limit, and set repeats: 3.
vary:
  ranks: [1, 2]

parts:
  # Noise on the right-hand side and a zero first guess. Gauss-Seidel reaches the time limit on the larger grids.
  poisson:
    bench: poisson
    set: {problem: box, tolerance: 1e-8, time_limit: 0.8}
    vary:
      cells: [[16, 16, 16], [32, 32, 32], [48, 48, 48]]
      solver: &solvers [pcg_multigrid, pcg_ic, pcg_jacobi, sor, gauss_seidel]

  # Inside the time loop, where each solve starts from the last. The cavity starts stirred, with eddies of all sizes:
  # the few modes of a smooth vortex would flatter conjugate gradients.
  flow:
    case: cavity.yaml
    set:
      fluid.velocity:
        - sin(7*y + 3*sin(5*x + 1)) + 0.3*sin(23*y + 5*sin(11*x) + 2)
        - cos(6*x + 3*sin(4*y + 2)) + 0.3*cos(19*x + 5*sin(13*y) + 1)
      time.steps: 8
      output: {snapshots: none, history: none}
    warm_up: 4
    vary:
      domain.cells: [[32, 32], [48, 48], [64, 64]]
      pressure.solver: *solvers
