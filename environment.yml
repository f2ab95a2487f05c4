name: gossan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - qgis=3.44
  - libopenblas  # qgis_process does not start without it
  # the engine
  - pytorch-cpu
  - torchvision=*=cpu*
  - numpy
  - scipy
  - numba
  - scikit-learn
  - rasterio
  - affine>=3
  - pyogrio
  - shapely>=2.1
  - pyproj
  - pandas
  - pykrige
  - safetensors
  - huggingface_hub
  - pillow
  - scikit-image
  - rosettasciio-base
  - matplotlib-base
  - openpyxl
  - psutil
  - ppigrf
  # checks
  - geopandas-base
  - pytest
  - pytest-xdist
  - ruff
  - mypy
  - bandit
  - pip
  - pip:
      - detect-secrets
