#!/usr/bin/env bash
# Installs Gossan in each way that the docs give, outside the checkout, and runs the demo or the example on each.
# Name parts to run only those: engine, wheel, git, editable, qt6. It checks the last commit, and
# downloads several gigabytes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=python$(cat "$root/.python-version")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

engine() {
    "${CONDA:?Install micromamba, mamba or conda first}" create --yes --quiet --prefix "$work/qgis" \
        --override-channels --channel conda-forge python=3.12 qgis=3.44 libopenblas make
    local inside=("$CONDA" run --prefix "$work/qgis" env QT_QPA_PLATFORM=offscreen GOSSAN_HOME="$work/home")
    "${inside[@]}" python -c "import importlib.util as u; assert not u.find_spec('torch')"
    # As OSGeo4W and the macOS bundle set them: right for QGIS, and fatal to any other Python.
    "${inside[@]}" PYTHONHOME="$work/qgis" PYTHONEXECUTABLE="$work/qgis/bin/python" PROJ_DATA="$work/qgis/share/proj" \
        make -C "$work/checkout" demo CONDA=
    "${inside[@]}" QGIS_CUSTOM_CONFIG_PATH="$work/checkout/demo/profile" qgis_process run gossan:checkengine
    du -sh "$work/home"
}

with_pip() {
    "$python" -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet --no-compile "$@"
    (cd "$root" && "$python" -m scripts.example) > "$work/example.py"
    (cd "$work" && venv/bin/gossan run demosurvey OUTPUT=survey && venv/bin/python example.py)
    (cd "$work" && venv/bin/python -c "import gossan; print('Imported from', gossan.__path__[0])")
}

from_wheel() {
    "$python" -m pip wheel --quiet --no-deps --wheel-dir "$work/dist" "$work/checkout"
    # The wheel must hold every module but those that only QGIS uses, and nothing else but its metadata.
    diff <(git -C "$work/checkout" ls-files ':(glob)*.py' core_models metadata.txt | sed 's|^|gossan/|' | sort) \
        <("$python" -m zipfile --list "$work"/dist/*.whl | awk 'NR > 1 && $1 !~ /dist-info/ {print $1}' | sort)
    with_pip "$work"/dist/gossan-*.whl
}

qt6() {
    python3 -m venv "$work/qt6"
    "$work/qt6/bin/pip" install --quiet PyQt6
    (cd "$root" && "$work/qt6/bin/python" -m scripts.qt6_names)
}

for part in ${*:-engine wheel git editable qt6}; do
    echo "== $part"
    # Building leaves folders behind, so it is done in a clone.
    git clone --quiet "$root" "$work/checkout"
    case $part in
        wheel) from_wheel ;;
        git) with_pip "git+file://$root" ;;
        editable) with_pip --editable "$work/checkout" ;;
        *) "$part" ;;
    esac
    rm -rf "${work:?}"/*
done
