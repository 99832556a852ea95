repo:
  namespace: slurry
  api: v2.0
