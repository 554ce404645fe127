#!/usr/bin/env bash
# Installs the oracles and peers that are written in Python into .cache/python. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(python=3.11 'numpy>=2,<3' fasttext=0.9.2 gensim=4.4 safetensors onnx=1.22)
prefix="$PWD/.cache/python"

if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$prefix/.packages"
fi
