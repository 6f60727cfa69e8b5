repo:
  namespace: oriel
