// Debian's own mlir-opt, with the plugin, does what lanewise-opt does.

// UNSUPPORTED: sanitized
// RUN: for target in gfx90a gfx942 gfx950 gfx1100 gfx1201 wormhole blackhole sm_80 sm_90 cpu; do \
// RUN:   pipeline="--pass-pipeline=builtin.module(lw-import-linalg, lanewise-$target)"; \
// RUN:   mlir-opt --load-dialect-plugin=%{plugin} %s "$pipeline" -o %t.$target && \
// RUN:   lanewise-opt %s "$pipeline" | diff - %t.$target || exit 1; \
// RUN: done
// RUN: FileCheck %s --check-prefix=AMD < %t.gfx942
// RUN: FileCheck %s --check-prefix=SFPU < %t.wormhole
// AMD: llvm.func {{.*}}@lanewise_twice_tanh
// SFPU: sfpu.

// Its output reads back.
// RUN: mlir-opt --load-dialect-plugin=%{plugin} %t.wormhole | diff - %t.wormhole
// RUN: mlir-opt --load-dialect-plugin=%{plugin} %t.gfx942 | diff - %t.gfx942

// It also loads as a pass plugin, or as both.
// RUN: mlir-opt --load-pass-plugin=%{plugin} %s \
// RUN:   --pass-pipeline='builtin.module(lw-import-linalg, lanewise-cpu)' | diff - %t.cpu
// RUN: mlir-opt --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} %s \
// RUN:   --pass-pipeline='builtin.module(lw-import-linalg, lanewise-cpu)' | diff - %t.cpu

func.func @twice_tanh(%x: memref<?x?xbf16>, %y: memref<?x?xbf16>) {
  linalg.tanh ins(%x : memref<?x?xbf16>) outs(%y : memref<?x?xbf16>)
  linalg.add ins(%y, %y : memref<?x?xbf16>, memref<?x?xbf16>)
    outs(%y : memref<?x?xbf16>)
  return
}
