#!/bin/sh
# Takes TOSA to a kernel in the stock mlir-opt, then to code for both vendors.
# Usage: plugin.sh PATH/TO/LanewisePlugin.so
set -eu

mlir-opt-22 --load-dialect-plugin="$1" "$(dirname "$0")/bias_silu.mlir" \
  --pass-pipeline='builtin.module(func.func(tosa-to-linalg), lw-import-linalg)' \
  -o kernel.mlir

# A named pipeline shows a target's lowering. The command makes its files.
mlir-opt-22 --load-dialect-plugin="$1" kernel.mlir \
  --pass-pipeline='builtin.module(lanewise-gfx942)' -o gfx942.mlir
lanewise emit kernel.mlir --target gfx942 --emit hsaco -o bias_silu.hsaco
lanewise emit kernel.mlir --target wormhole --emit header -o ckernel_sfpu_bias_silu.h
