# A robot arm whose hand follows a target, and sweeps a pile of blocks off their pedestal.
gravity: [0, 0, -9.81]

domain: {origin: [-2.5, -2.5, 0], size: [5, 5, 3]}

materials:
  metal: {density: 2700, friction: 0.4}
  wood: {density: 600, friction: 0.6}

obstacles:
  pedestal: {shape: {box: {center: [1.3, 0, 0.25], size: [0.4, 0.4, 0.5]}}}

rigid:
  bodies:
    base: {shape: {cylinder: {center: [0, 0, 0.25], axis: [0, 0, 1], radius: 0.2, length: 0.4}}, material: metal}
    upper: {shape: {box: {center: [0, 0, 1], size: [0.12, 0.12, 1]}}, material: metal}
    lower: {shape: {box: {center: [0, -0.5, 1.5], size: [0.1, 1, 0.1]}}, material: metal}
    hand: {shape: {sphere: {center: [0, -1.05, 1.5], radius: 0.1}}, material: metal}
    blocks:
      shape: {box: {size: [0.2, 0.2, 0.2]}}
      material: wood
      place: {points: [[1.3, 0, 0.6], [1.3, 0, 0.8], [1.3, 0, 1]]}
  joints:
    waist: {type: hinge, between: [base, world], anchor: [0, 0, 0.25], axis: [0, 0, 1]}
    shoulder:
      {type: hinge, between: [upper, base], anchor: [0, 0, 0.5], axis: [1, 0, 0], limits: {min: -45, max: 90}}
    elbow:
      {type: hinge, between: [lower, upper], anchor: [0, 0, 1.5], axis: [1, 0, 0], limits: {min: -90, max: 60}}
    wrist: {type: fixed, between: [hand, lower]}
  chains:
    arm:
      body: hand
      max_speed: 2
      keyframes:
        - {time: 0, position: [0, -1.05, 1.5]}
        - {time: 1.5, position: [1.2, -0.6, 0.68]}
        - {time: 2.5, position: [1.2, 0.6, 0.68]}
        - {time: 4, position: [0, 2.2, 2]} # out of reach

time: {end: 5, dt: 1/120}

output:
  snapshots: {every: 1/30}
