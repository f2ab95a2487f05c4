CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
CONDA_RUN = "$(CONDA)" run $(if $(filter conda,$(notdir $(CONDA))),--no-capture-output)
CREATE = $(if $(CONDA),"$(CONDA)" env create --yes --quiet,$(error Install micromamba, mamba or conda first))
RUN = $(CONDA_RUN) --prefix "$(CURDIR)/.conda" env QT_QPA_PLATFORM=offscreen
PYTHON ?= $(if $(wildcard .conda/ready),$(RUN) python,python3)

# Versions that have been tested, and that have wheels for every system.
HELD = torch==2.14.1 torchvision==0.29.1 rasterio==1.4.4

.PHONY: env demo test lint zip bench bench-large skill gpu-check reference pins install-check

env: .conda/ready

.conda/ready: environment.yml
	rm -rf .conda
	$(CREATE) --prefix "$(CURDIR)/.conda" --file $<
	touch $@

ifneq ($(CONDA),)
demo: env
	$(RUN) python -m scripts.demo demo
else
demo:
	@command -v qgis_process >/dev/null && python3 -c "import qgis.core" 2>/dev/null || \
		{ echo "Install QGIS 3.40 or later with its Python support, or install micromamba."; exit 1; }
	QT_QPA_PLATFORM=offscreen python3 -m scripts.demo demo
endif

test: lint
	$(RUN) pytest -n 2 --dist loadfile

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) python -m scripts.typecheck
	$(RUN) python -m scripts.import_rules
	$(RUN) python -m scripts.qt6_names
	$(RUN) python -m scripts.scan

zip:
	$(PYTHON) -m scripts.package dist/gossan.zip

reference: env
	$(RUN) python -m scripts.reference

.conda-peers/ready: benchmarks/peers.yml
	rm -rf .conda-peers
	$(CREATE) --prefix "$(CURDIR)/.conda-peers" --file $<
	touch $@

bench: env .conda-peers/ready
	$(RUN) python -m benchmarks.peers
	$(RUN) python -m benchmarks.speed

bench-large: env
	$(RUN) python -m benchmarks.interfaces
	$(RUN) python -m benchmarks.scale

skill: env
	$(RUN) python -m benchmarks.skill
	$(RUN) python -m benchmarks.micrographs
	$(RUN) python -m benchmarks.spectra
	$(RUN) python -m benchmarks.fringes

# NVIDIA's packages are left to the build of torch that the installer chooses.
pins:
	printf '%s\n' $(HELD) | uv pip compile pyproject.toml -c - --universal --python-version 3.11 --no-annotate --no-header --quiet \
		| grep -vE '^(nvidia-|cuda-|triton)' > requirements.txt

install-check:
	CONDA="$(CONDA)" bash scripts/install_check.sh

gpu-check:
	$(PYTHON) -m benchmarks.gpu_check
