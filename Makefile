CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
CONDA_RUN = "$(CONDA)" run $(if $(filter conda,$(notdir $(CONDA))),--no-capture-output)
CREATE = $(if $(CONDA),"$(CONDA)" env create --yes --quiet,$(error Install micromamba, mamba or conda first))
RUN = $(CONDA_RUN) --prefix "$(CURDIR)/.conda" env QT_QPA_PLATFORM=offscreen
PYTHON ?= $(if $(wildcard .conda/ready),$(RUN) python,python3)

.PHONY: env demo test lint zip bench skill gpu-check reference

env: .conda/ready

.conda/ready: environment.yml
	rm -rf .conda
	$(CREATE) --prefix "$(CURDIR)/.conda" --file $<
	touch $@

demo: env
	$(RUN) python -m scripts.demo demo

test: lint
	$(RUN) pytest -n 2 --dist loadfile

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) python -m scripts.typecheck
	$(RUN) python -m scripts.import_rules

zip:
	$(PYTHON) -m scripts.package dist/gossan.zip

reference: env
	$(RUN) python -m scripts.reference

bench: env
	$(RUN) python -m benchmarks.speed

skill: env
	$(RUN) python -m benchmarks.skill

gpu-check:
	$(PYTHON) -m benchmarks.gpu_check
