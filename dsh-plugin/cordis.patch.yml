- insert:
    - id: tidegate
      name: tidegate
