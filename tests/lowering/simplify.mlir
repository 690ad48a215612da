// RUN: lanewise-opt %s --lw-simplify | FileCheck %s

// CHECK-LABEL: @product_is_silu
// CHECK:      %[[X:.*]] = lw.load
// CHECK-NEXT: %[[Y:.*]] = lw.silu %[[X]]
// CHECK-NEXT: lw.store %[[Y]]
lw.kernel @product_is_silu(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %s = lw.sigmoid %x
  %y = arith.mulf %s, %x : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @shared_sigmoid_stays
// CHECK: lw.silu
// CHECK: lw.sigmoid
lw.kernel @shared_sigmoid_stays(input "x" : bf16, output "y" : bf16 halves) {
  %x = lw.load "x" : f32
  %s = lw.sigmoid %x
  %y = arith.mulf %x, %s : f32
  lw.store %y, "y" : f32
  lw.store %s, "y"[1] : f32
}

// CHECK-LABEL: @quotient_is_sigmoid
// CHECK:      %[[X:.*]] = lw.load
// CHECK-NEXT: %[[Y:.*]] = lw.sigmoid %[[X]]
// CHECK-NEXT: lw.store %[[Y]]
lw.kernel @quotient_is_sigmoid(input "x" : bf16, output "y" : bf16) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %n = arith.negf %x : f32
  %e = math.exp %n : f32
  %d = arith.addf %one, %e : f32
  %y = arith.divf %one, %d : f32
  lw.store %y, "y" : f32
}

// Arithmetic on constants folds. A function of one would need the host's libm.
// CHECK-LABEL: @constants
// CHECK:      %[[C:.*]] = arith.constant 4.000000e+00
// CHECK-NEXT: math.tanh %[[C]]
lw.kernel @constants(output "y" : f32) {
  %two = arith.constant 2.0 : f32
  %four = arith.mulf %two, %two : f32
  %y = math.tanh %four : f32
  lw.store %y, "y" : f32
}

// x * 1 is x, but x + 0 is not: it turns -0 into +0.
// CHECK-LABEL: @identities
// CHECK:      %[[X:.*]] = lw.load
// CHECK-NEXT: arith.addf %[[X]]
lw.kernel @identities(input "x" : f32, output "y" : f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %p = arith.mulf %one, %x : f32
  %y = arith.addf %p, %zero : f32
  lw.store %y, "y" : f32
}

// A sigmoid is below 2 unless it is NaN, which only assume_finite rules out.
// CHECK-LABEL: @may_be_nan
// CHECK-NOT: arith.minimumf
// CHECK:     arith.cmpf olt
lw.kernel @may_be_nan(input "x" : f32, output "y" : f32) {
  %two = arith.constant 2.0 : f32
  %x = lw.load "x" : f32
  %s = lw.sigmoid %x
  %m = arith.minimumf %s, %two : f32
  %below = arith.cmpf olt, %m, %two : f32
  %y = arith.select %below, %m, %x : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @never_nan
// CHECK:      %[[S:.*]] = lw.sigmoid
// CHECK-NEXT: lw.store %[[S]]
lw.kernel @never_nan(input "x" : f32, output "y" : f32)
    attributes {assume_finite} {
  %two = arith.constant 2.0 : f32
  %x = lw.load "x" : f32
  %s = lw.sigmoid %x
  %below = arith.cmpf olt, %s, %two : f32
  %y = arith.select %below, %s, %x : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @halved_last_is_gelu
// CHECK:      %[[X:.*]] = lw.load
// CHECK-NEXT: %[[Y:.*]] = lw.gelu %[[X]]
// CHECK-NEXT: lw.store %[[Y]]
lw.kernel @halved_last_is_gelu(input "x" : bf16, output "y" : bf16) {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %x = lw.load "x" : f32
  %root = math.sqrt %two : f32
  %a = arith.divf %x, %root : f32
  %e = math.erf %a : f32
  %s = arith.addf %one, %e : f32
  %p = arith.mulf %s, %x : f32
  %y = arith.divf %p, %two : f32
  lw.store %y, "y" : f32
}
