// Which functions get a 16-bit recipe. On a GPU those use lw.native.exp2, and
// the f32 ones do not.

// RUN: lanewise-opt %s --lw-set-target=chip=gfx942 --lw-apply-recipes \
// RUN:   | FileCheck %s --implicit-check-not=lw.native.exp2

// CHECK-LABEL: @product
// CHECK-COUNT-2: lw.native.exp2
lw.kernel @product(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %t = math.tanh %x : f32
  %e = math.exp %x : f32
  %y = arith.mulf %t, %e : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @f32_store
lw.kernel @f32_store(input "x" : bf16, output "y" : f32) {
  %x = lw.load "x" : f32
  %y = math.tanh %x : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @sum_that_can_cancel
lw.kernel @sum_that_can_cancel(input "x" : bf16, output "y" : bf16) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %t = math.tanh %x : f32
  %y = arith.subf %one, %t : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @sum_of_positives
// CHECK: lw.native.exp2
lw.kernel @sum_of_positives(input "x" : bf16, output "y" : bf16) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %s = lw.sigmoid %x
  %y = arith.addf %s, %one : f32
  lw.store %y, "y" : f32
}

// The outer exp is narrow; it would amplify the inner one's error.
// CHECK-LABEL: @operand_of_exp
// CHECK: lw.native.exp2
lw.kernel @operand_of_exp(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %inner = math.exp %x : f32
  %y = math.exp %inner : f32
  lw.store %y, "y" : f32
}

// One strict use is enough.
// CHECK-LABEL: @also_compared
lw.kernel @also_compared(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %t = math.tanh %x : f32
  %less = arith.cmpf olt, %t, %x : f32
  %y = arith.select %less, %t, %x : f32
  lw.store %y, "y" : f32
}

// No relative error changes a sign.
// CHECK-LABEL: @compared_with_zero
// CHECK: lw.native.exp2
lw.kernel @compared_with_zero(input "x" : bf16, output "y" : bf16) {
  %zero = arith.constant 0.0 : f32
  %x = lw.load "x" : f32
  %t = math.tanh %x : f32
  %less = arith.cmpf olt, %t, %zero : f32
  %y = arith.select %less, %t, %x : f32
  lw.store %y, "y" : f32
}

// The 16th power has 16 times the error, which is too much for f16.
// CHECK-LABEL: @high_power
lw.kernel @high_power(input "x" : f16, output "y" : f16) {
  %x = lw.load "x" : f32
  %1 = lw.sigmoid %x
  %2 = arith.mulf %1, %1 : f32
  %4 = arith.mulf %2, %2 : f32
  %8 = arith.mulf %4, %4 : f32
  %16 = arith.mulf %8, %8 : f32
  lw.store %16, "y" : f32
}
