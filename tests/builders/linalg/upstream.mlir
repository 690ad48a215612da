// What Debian's own mlir-opt makes of TOSA gives one and the same kernel.

// DEFINE: %{passes} =
// DEFINE: %{import} = mlir-opt %s --pass-pipeline='builtin.module(func.func(%{passes}))' \
// DEFINE:   -o %t.mlir && lanewise emit %t.mlir | FileCheck %s

// REDEFINE: %{passes} = tosa-to-linalg
// RUN: %{import}
// REDEFINE: %{passes} = tosa-to-linalg, linalg-fuse-elementwise-ops, canonicalize
// RUN: %{import}
// REDEFINE: %{passes} = tosa-to-linalg, linalg-fold-unit-extent-dims, \
// REDEFINE:   linalg-fuse-elementwise-ops, linalg-inline-scalar-operands, canonicalize
// RUN: %{import}

// RUN: %{exits} 2 lanewise emit %s | FileCheck %s --check-prefix=TOSA
// TOSA: upstream.mlir:{{[0-9]+}}:8: 'tosa.sigmoid' op {{.*}}tosa-to-linalg

// CHECK:      input "arg0" : bf16 shape [n1, width],
// CHECK-NEXT: input "arg1" : bf16 by row shape [n1, 1],
// CHECK:      %2 = arith.subf %0, %1
// CHECK-NEXT: %3 = lw.sigmoid %2
// CHECK-NEXT: lw.store %3, "y"
!matrix = tensor<?x?xbf16>
func.func @f(%x: !matrix, %shift: tensor<?x1xbf16>) -> !matrix {
  %0 = tosa.sub %x, %shift : (!matrix, tensor<?x1xbf16>) -> !matrix
  %1 = tosa.sigmoid %0 : (!matrix) -> !matrix
  return %1 : !matrix
}
