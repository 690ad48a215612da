// RUN: lanewise-opt %s --lw-differentiate --split-input-file --verify-diagnostics | FileCheck %s

// A broadcast input gets no gradient, and an input that is not needed goes.
// CHECK-LABEL: lw.kernel @scale_backward(
// CHECK-NEXT: input "gain" : f32 by column,
// CHECK-NEXT: input "dy" : bf16,
// CHECK-NEXT: output "dx" : f16) {
// CHECK-NEXT: %0 = lw.load "gain"
// CHECK-NEXT: %1 = lw.load "dy"
// CHECK-NEXT: %2 = arith.mulf %0, %1
// CHECK-NEXT: lw.store %2, "dx"
// expected-warning @below {{'gain' is broadcast, and gets no gradient}}
lw.kernel @scale(input "x" : f16, input "gain" : f32 by column, output "y" : bf16) {
  %x = lw.load "x" : f32
  %gain = lw.load "gain" : f32
  %y = arith.mulf %x, %gain : f32
  lw.store %y, "y" : f32
}

// -----

// s(x) s(-x), which unlike s (1 - s) is not zero once s rounds to 1.
// CHECK-LABEL: lw.kernel @sigmoid_backward(
// CHECK: %1 = lw.sigmoid %0
// CHECK: %2 = arith.negf %0
// CHECK: %3 = lw.sigmoid %2
// CHECK: arith.mulf %1, %3
lw.kernel @sigmoid(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  %y = lw.sigmoid %x
  lw.store %y, "y" : f32
}

// -----

lw.kernel @bits(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  // expected-error @below {{has no derivative}}
  %bits = arith.bitcast %x : f32 to i32
  %y = arith.sitofp %bits : i32 to f32
  lw.store %y, "y" : f32
}

// -----

lw.kernel @overwritten(in_place "x" : f32) {
  // expected-error @below {{which the forward kernel overwrites in place}}
  %x = lw.load "x" : f32
  %y = math.tanh %x : f32
  lw.store %y, "x" : f32
}
