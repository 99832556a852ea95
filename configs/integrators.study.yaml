# What each integrator costs to reach the same time, each at its own stable step.
case: taylor_green.yaml
set: {constants.N: 48, constants.Re: 100, time.end: 2, output.snapshots: none, output.history: none}
vary:
  fluid.integrator: [explicit_euler, midpoint, heun, rk3, rk4]
repeats: 3
