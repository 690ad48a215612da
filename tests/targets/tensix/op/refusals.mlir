// An op broadcasts by shapes, which cannot say all that a row map can.

// RUN: lanewise emit %s --emit ttnn --target wormhole | FileCheck %s
// CHECK: _t_x = _Tensor("x", "bf16", lambda width: 1)
// CHECK: _t_y = _Tensor("y", "bf16", lambda width: width)

// DEFINE: %{refuse} = %{exits} 2 lanewise emit %t.mlir --emit ttnn --target wormhole | FileCheck %s --check-prefix=NO
// RUN: sed 's/4 mod 3/1 mod 3, 3 mod 3/' %s > %t.mlir && %{refuse}
// RUN: sed 's/4 mod 3/n0 mod n1/' %s > %t.mlir && %{refuse}
// NO: cannot follow the row map of 'x'

lw.kernel @spread(input "x" : bf16 by row row_map [4 mod 3], output "y" : bf16) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}
