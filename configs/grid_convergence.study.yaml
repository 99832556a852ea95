# The order in space, which should be 2. The step is fixed, and small enough to leave no error of its own.
case: taylor_green.yaml
convergence: space
set: {constants.Re: 100, time.end: 0.5, time.dt: 0.025, output.history: none}
vary:
  constants.N: [16, 32, 64, 128]
