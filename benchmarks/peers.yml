name: gossan-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - r-gstat
  - gmt
  - pip
  - pip:
      - harmonica
      - rioxarray
