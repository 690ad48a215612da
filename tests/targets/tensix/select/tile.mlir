// RUN: lanewise-opt %s --split-input-file --lw-set-target=chip=wormhole --sfpu-tile | FileCheck %s

// Each part has a tile, and the result replaces the first.
// CHECK-LABEL: @gated
// CHECK: #sfpu.tiling<mode = bf16, columns = 32
// CHECK-SAME: in [<view = "x", column = 0>, <view = "x", part = 1, column = 32>]
// CHECK-SAME: out [<view = "y", column = 0>]>
lw.kernel @gated(input "x" : bf16 halves, output "y" : bf16) {
  %gate = lw.load "x" : f32
  %up = lw.load "x"[1] : f32
  %y = arith.mulf %gate, %up : f32
  lw.store %y, "y" : f32
}

// -----

// One 32-bit tensor widens all of Dst.
// CHECK-LABEL: @wide
// CHECK: #sfpu.tiling<mode = fp32
lw.kernel @wide(input "x" : bf16, output "y" : f32) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// Threefry's counters depend on the row.
// CHECK-LABEL: @draws
// CHECK: by_rows = true
lw.kernel @draws(output "y" : i32) {
  %bits = lw.random threefry stream 0
  lw.store %bits, "y" : i32
}

// -----

// A head's tiles stay as they are, so both parts share one.
// CHECK-LABEL: @pairs
// CHECK: #sfpu.tiling<mode = bf16, columns = 16, step = 2
// CHECK-SAME: in [<view = "q", column = 0, whole_tiles = true>, <view = "q", part = 1, column = 1, whole_tiles = true>]
lw.kernel @pairs(in_place "q" : bf16 adjacent heads ["q" 64 at 0]) attributes {width = 32} {
  %even = lw.load "q" : f32
  %odd = lw.load "q"[1] : f32
  lw.store %odd, "q" : f32
  lw.store %even, "q"[1] : f32
}

// -----

// A tiling that is given stays.
// CHECK-LABEL: @given
// CHECK: out [<view = "y", column = 32>]>
lw.kernel @given(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0>] out [<view = "y", column = 32>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// A row of any width is streamed. The maximum waits in slot 0 while the sweep
// forms it, and in slot 1 once it is known.
// CHECK-LABEL: @streamed
// CHECK: stage = row, kept = 2, partial = 1
// CHECK: sfpu.keep %{{.*}} in 0
// CHECK: stage = sweep, {{.*}} in [<view = "x", column = 128>]>
// CHECK: lw.reduce max
// CHECK: stage = short_sweep
// CHECK: lw.column
// CHECK: stage = merge
// CHECK: sfpu.recall incoming 0
// CHECK: stage = set_aside
// CHECK: sfpu.keep %{{.*}} in incoming 0
// CHECK: stage = row
// CHECK: %[[TOP:.*]] = lw.reduce max
// CHECK: sfpu.keep %[[TOP]] in 1
// CHECK: stage = sweep, {{.*}} out [<view = "y", column = 64>]>
// CHECK: sfpu.recall 1
lw.kernel @streamed(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %top = lw.reduce max %x over row
  %y = arith.subf %x, %top : f32
  lw.store %y, "y" : f32
}
