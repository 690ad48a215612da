// RUN: lanewise-opt %s --lw-set-target=chip=gfx942 --lw-apply-recipes \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: lanewise-opt %s --lw-set-target=chip=wormhole --lw-apply-recipes \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SFPU,WH
// RUN: lanewise-opt %s --lw-set-target=chip=blackhole --lw-apply-recipes \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SFPU,BH
// RUN: lanewise-opt %s --lw-set-target=chip=cpu --lw-apply-recipes \
// RUN:   | FileCheck %s --implicit-check-not=lw.native
// RUN: not lanewise-opt %s --lw-apply-recipes 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-TARGET

// NO-TARGET: error: recipes need a target

// On the SFPU the gain replaces rounding, and NaN passes without a guard.
// CHECK-LABEL: @sigmoid
// GPU:      arith.mulf
// GPU-NEXT: lw.native.exp2
// GPU-NEXT: arith.addf
// GPU-NEXT: lw.native.rcp
// GPU-NEXT: %[[Y:.*]] = lw.clean_nan
// GPU-NEXT: lw.store %[[Y]], "y" : f32
// SFPU-NOT: {{lw.round_away|arith.select}}
// SFPU:     lw.store %{{.*}}, "y" truncate
lw.kernel @sigmoid(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %y = lw.sigmoid %x
  lw.store %y, "y" : f32
}

// A GPU runs these steps as they stand.
// CHECK-LABEL: @via_exp2
// GPU:      lw.load
// GPU-NEXT: lw.native.exp2
// GPU-NEXT: arith.addf
// GPU-NEXT: lw.native.rcp
// GPU-NEXT: lw.store
lw.kernel @via_exp2(input "x" : f32, output "y" : f32) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %e = math.exp2 %x : f32
  %d = arith.addf %e, %one : f32
  %y = lw.rcp %d
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @finite_silu
// GPU-NOT:  arith.maxnumf
// SFPU-NOT: arith.select
// CHECK:    lw.store
lw.kernel @finite_silu(input "x" : bf16, output "y" : bf16)
    attributes {assume_finite} {
  %x = lw.load "x" : f32
  %y = lw.silu %x
  lw.store %y, "y" : f32
}

// Wormhole's arithmetic makes NaNs that a bf16 store would lose.
// CHECK-LABEL: @square
// GPU: lw.clean_nan
// WH:      lw.round_away
// WH-NEXT: arith.select
// BH-NOT:  arith.select
// BH:      arith.addi
lw.kernel @square(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %y = arith.mulf %x, %x : f32
  lw.store %y, "y" : f32
}

// Three ops would lose the NaN, and one guard serves them all.
// CHECK-LABEL: @one_guard
// SFPU-NOT:  arith.select
// SFPU:      %[[Y:.*]] = arith.select
// SFPU-NEXT: lw.store %[[Y]]
lw.kernel @one_guard(input "x" : f32, output "y" : bf16) {
  %floor = arith.constant -64.0 : f32
  %x = lw.load "x" : f32
  %m = arith.maximumf %x, %floor : f32
  %t = math.exp %m : f32
  %y = lw.softplus %t
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @nan_from_f32
// GPU-NOT: lw.clean_nan
// SFPU:    arith.select
lw.kernel @nan_from_f32(input "x" : f32, output "y" : bf16) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// CHECK-LABEL: @needs_no_rounding
// CHECK:      %[[Y:.*]] = arith.negf
// CHECK-NEXT: lw.store %[[Y]], "y" truncate
lw.kernel @needs_no_rounding(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  %y = arith.negf %x : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @uniform_ops_stay
// CHECK:      %[[P:.*]] = lw.scalar
// CHECK-NEXT: %[[Q:.*]] = arith.divf %{{.*}}, %[[P]]
// CHECK-NEXT: arith.maximumf %[[Q]], %[[P]]
lw.kernel @uniform_ops_stay(output "y" : f32) {
  %three = arith.constant 3.0 : f32
  %p = lw.scalar "p" : f32
  %q = arith.divf %three, %p : f32
  %y = arith.maximumf %q, %p : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @constant_divisor
// GPU:  %[[C:.*]] = arith.constant 2.500000e-01
// GPU:  arith.mulf %{{.*}}, %[[C]]
// SFPU: %[[C:.*]] = arith.constant 2.500000e-01
// SFPU: arith.mulf %{{.*}}, %[[C]]
lw.kernel @constant_divisor(input "x" : f32, output "y" : f32) {
  %four = arith.constant 4.0 : f32
  %x = lw.load "x" : f32
  %y = arith.divf %x, %four : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @fast_tanh
// GPU-NOT:   arith.select
// SFPU:      lw.load
// SFPU-NEXT: lw.lookup
// SFPU-NEXT: math.copysign
// SFPU-NEXT: lw.store
lw.kernel @fast_tanh(input "x" : bf16, output "y" : bf16)
    attributes {assume_finite, fast} {
  %x = lw.load "x" : f32
  %y = math.tanh %x : f32
  lw.store %y, "y" : f32
}

// A clamp is NaN where its operand is, so one test serves both of its steps.
// CHECK-LABEL: @clamp
// WH:     arith.cmpi
// WH-NOT: arith.cmpi
// CHECK:  lw.store
lw.kernel @clamp(input "x" : f32, input "z" : f32, output "y" : f32, output "w" : f32) {
  %low = arith.constant -7.0 : f32
  %high = arith.constant 7.0 : f32
  %x = lw.load "x" : f32
  %z = lw.load "z" : f32
  %capped = arith.minimumf %x, %high : f32
  %y = arith.maximumf %capped, %low : f32
  lw.store %y, "y" : f32
  lw.store %z, "w" : f32
}
