tables: {tide: tide.csv}
constants: {a: &half 0.5, b: 2*a}
domain: {size: [1, 1, 1], cells: [8, 8, 8], boundaries: {z_max: {velocity: [tide(t), 0, 0]}}}
obstacles:
  ground: {shape: {heightfield: valley.asc}}
  rock:
    shape:
      difference:
        - mesh: {file: pyramid.obj, scale: 0.2, offset: [*half, *half, 0.3]}
        - expression: x - b
fluid: {kinematic_viscosity: 0.01, density: 1}
particles:
  dust: {kind: tracer, place: {file: spots.csv}}
time: {end: 1}
