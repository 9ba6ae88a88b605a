#!/bin/sh
# Installs the peers into an environment of their own, unless it already has them.
#
#     bench/setup.sh FOLDER
set -eu
[ $# = 1 ] || { echo "usage: $0 FOLDER" >&2; exit 2; }
case $1 in
/*) prefix=$1 ;;
*) prefix=$PWD/$1 ;;
esac
requirements=$(dirname "$0")/../requirements/peers.txt
stamp=$prefix/peers.installed

if cmp -s "$requirements" "$stamp"; then
    exit 0
fi

# conda-forge has a PyTorch without CUDA, which is a far smaller download.
if ! "$prefix/bin/python" -c 'import pip' 2>/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge python=3.11 pip pytorch-cpu
    else
        "${PYTHON:-python3}" -m venv "$prefix"
    fi
fi

install() { "$prefix/bin/python" -m pip install --quiet -r "$requirements" "$@"; }

echo "Installing requirements/peers.txt into $1"
install
install openvino nncf || echo "OpenVINO and NNCF did not install, and will be left out." >&2
cp "$requirements" "$stamp"
