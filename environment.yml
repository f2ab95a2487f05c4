# QGIS, on the oldest Python that the plugin supports. The engine has its own environment, in .venv.
name: gossan-qgis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - qgis=3.44
  - libopenblas  # qgis_process does not start without it
  - uv  # builds .venv
  # for the tests that run inside QGIS
  - pytest
  - psutil
