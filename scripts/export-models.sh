#!/usr/bin/env bash
# Exports models with PyTorch and ONNX Runtime's tools into .cache/exports, leaving those that are there already.
# The arguments are names of architectures, or "benchmarks"; with none, it exports all the small ones. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(python=3.12 pytorch-cpu=2.10 torchvision transformers=5.17 onnxruntime=1.24 onnx onnxscript)
prefix="$PWD/.cache/exporters"

if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$prefix/.packages"
fi

HF_HUB_OFFLINE=1 exec "$prefix/bin/python" -B scripts/exports/export.py .cache/exports "$@"
