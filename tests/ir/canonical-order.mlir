// RUN: lanewise-opt %s --lw-canonical-order | FileCheck %s

// CHECK:      %cst = arith.constant 2.0
// CHECK-NEXT: %cst_0 = arith.constant 1.0
// CHECK-NEXT: %0 = lw.load "x"
// CHECK-NEXT: %1 = arith.mulf %0, %cst :
// CHECK-NEXT: %2 = arith.mulf %cst, %0 :
// CHECK-NEXT: %3 = arith.addf %1, %2
// CHECK-NEXT: %4 = arith.subf %1, %cst_0
// CHECK-NEXT: lw.store %3, "y" :
// CHECK-NEXT: lw.store %4, "y"[1]
// CHECK-NEXT: }
lw.kernel @k(input "x" : f32, output "y" : f32 halves) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %dead = math.exp %x : f32
  %two = arith.constant 2.0 : f32
  %swapped = arith.mulf %two, %x : f32
  %product = arith.mulf %x, %two : f32
  %second = arith.subf %product, %one : f32
  lw.store %second, "y"[1] : f32
  %again = arith.mulf %x, %two : f32
  %first = arith.addf %again, %swapped : f32
  lw.store %first, "y" : f32
}
