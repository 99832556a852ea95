# A flag flaps in the wake of a thick pole, and pushes back on the air.
constants: {N: 16}

gravity: [0, 0, -9.81]

domain:
  size: [3, 1.5, 1]
  cells: [3*N, 1.5*N, N]
  boundaries:
    x_min: {type: inflow, velocity: [8, 0.8*sin(20*t), 0]}
    x_max: {type: outflow}
    y_min: {type: slip}
    y_max: {type: slip}
    z_min: {type: slip}
    z_max: {type: slip}

obstacles:
  pole:
    shape: {box: {min: [0.25, 0.5, -1], max: [0.5, 0.75, 2]}}

fluid:
  density: 1.2
  kinematic_viscosity: 5e-3

materials:
  nylon: {density: 400, friction: 0.3}

particles:
  flag:
    kind: springs
    material: nylon
    integrator: xpbd
    sheet: {corner: [1.2, 0.625, 0.4], edges: [[0.6, 0, 0], [0, 0, 0.4]], nodes: [19, 13], thickness: 1e-4}
    stiffness: {stretch: 200, shear: 20, bend: 0.05}
    pinned: {box: {min: [1.1, 0, 0], max: [1.21, 1.5, 1]}}
    self_collision: false
    drag: {coefficient: 4}
    coupling: two_way

time: {end: 1.5}

output:
  snapshots: {every: 0.02}
