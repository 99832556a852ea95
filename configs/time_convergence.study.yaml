# The order of each integrator, which should be 1, 2, 2, 3 and 4. The grid is fixed, so its error cancels.
case: taylor_green.yaml
convergence: time
set: {constants.N: 16, constants.Re: 100, time.end: 1, output.history: none}
vary:
  fluid.integrator: [explicit_euler, midpoint, heun, rk3, rk4]
  time.dt: [0.05, 0.025, 0.0125, 0.00625]
