#!/usr/bin/env bash
# Installs Gossan in each way that the docs give, outside the checkout, and runs the demo on each.
# Name parts to run only those: engine, wheel, git, qt6. It downloads several gigabytes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

engine() {
    "${CONDA:?Install micromamba, mamba or conda first}" create --yes --quiet --prefix "$work/qgis" \
        --override-channels --channel conda-forge python=3.12 qgis=3.44 libopenblas make
    local inside=("$CONDA" run --prefix "$work/qgis" env QT_QPA_PLATFORM=offscreen GOSSAN_HOME="$work/home")
    "${inside[@]}" python -c "import importlib.util as u; assert not u.find_spec('torch')"
    git clone --quiet "$root" "$work/checkout"
    # As OSGeo4W and the macOS bundle set them: right for QGIS, and fatal to any other Python.
    "${inside[@]}" PYTHONHOME="$work/qgis" PYTHONEXECUTABLE="$work/qgis/bin/python" PROJ_DATA="$work/qgis/share/proj" \
        make -C "$work/checkout" demo CONDA=
    "${inside[@]}" QGIS_CUSTOM_CONFIG_PATH="$work/checkout/demo/profile" qgis_process run gossan:checkengine
    du -sh "$work/home"
}

with_pip() {
    "python$(cat "$root/.python-version")" -m venv --clear "$work/venv"
    "$work/venv/bin/pip" install --quiet --no-compile "$1"
    (cd "$work" && venv/bin/gossan demo "demo-$part" 2>&1 | tail -n 1)
}

wheel() {
    "python$(cat "$root/.python-version")" -m pip wheel --quiet --no-deps --wheel-dir "$work/dist" "$root"
    with_pip "$work"/dist/gossan-*.whl
}

qt6() {
    python3 -m venv "$work/qt6"
    "$work/qt6/bin/pip" install --quiet PyQt6
    (cd "$root" && "$work/qt6/bin/python" -m scripts.qt6_names)
}

for part in ${*:-engine wheel git qt6}; do
    echo "== $part"
    if [ "$part" = git ]; then with_pip "git+file://$root"; else "$part"; fi
done
