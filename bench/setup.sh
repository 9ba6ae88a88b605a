#!/bin/sh
# Installs the peers into an environment of their own, unless it already has them: those of the
# benchmarks, or those of tests/ecosystem/. One folder can hold both.
#
#     bench/setup.sh FOLDER [peers|ecosystem]
set -eu
[ $# = 1 ] || [ $# = 2 ] || { echo "usage: $0 FOLDER [peers|ecosystem]" >&2; exit 2; }
case $1 in
/*) prefix=$1 ;;
*) prefix=$PWD/$1 ;;
esac
name=${2:-peers}
lists=$(dirname "$0")/../requirements
requirements=$lists/$name.txt
stamp=$prefix/$name.installed

wanted() { sort -u "$lists/peers.txt" "$requirements"; }

if wanted | cmp -s - "$stamp"; then
    exit 0
fi

# conda-forge has a PyTorch without CUDA, which is a far smaller download.
if ! "$prefix/bin/python" -c 'import pip' 2>/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge python=3.11 pip pytorch-cpu=2.13 'torchvision=*=cpu*'
    else
        "${PYTHON:-python3}" -m venv "$prefix"
    fi
fi

install() { "$prefix/bin/python" -m pip install --quiet -r "$requirements" "$@"; }

echo "Installing requirements/$name.txt into $1"
install
if [ "$name" = peers ]; then
    install openvino nncf || echo "OpenVINO and NNCF did not install, and will be left out." >&2
fi
wanted >"$stamp"
