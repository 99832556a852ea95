a:
  - sin(6*y
  - &b {c: [1, "x, y"]}
d: *b
