// RUN: lanewise-opt %s --lw-mark-running-sums | FileCheck %s

// A factor may not depend on the maximum, which must be of the same values.
// CHECK-LABEL: @exponentials
// CHECK: lw.reduce max
// CHECK: lw.reduce running add
// CHECK: lw.reduce add
// CHECK: lw.reduce add
lw.kernel @exponentials(input "x" : f32, input "w" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  %w = lw.load "w" : f32
  %top = lw.reduce max %x over row
  %shifted = arith.subf %x, %top : f32
  %power = math.exp %shifted : f32
  %weighted = arith.mulf %w, %power : f32
  %a = lw.reduce add %weighted over row
  %twice = arith.mulf %shifted, %power : f32
  %b = lw.reduce add %twice over row
  %other = arith.subf %w, %top : f32
  %unrelated = math.exp %other : f32
  %c = lw.reduce add %unrelated over row
  %y = math.fma %a, %b, %c : f32
  lw.store %y, "y" : f32
}

// A deviation is from the mean, and not from the sum.
// CHECK-LABEL: @squares
// CHECK-COUNT-2: lw.reduce add
// CHECK: lw.reduce running add
// CHECK: lw.reduce add
lw.kernel @squares(input "x" : f32, output "y" : f32) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %sum = lw.reduce add %x over row
  %count = lw.reduce add %one over row
  %mean = arith.divf %sum, %count : f32
  %deviation = arith.subf %x, %mean : f32
  %square = arith.mulf %deviation, %deviation : f32
  %a = lw.reduce add %square over row
  %rest = arith.subf %x, %sum : f32
  %other = arith.mulf %rest, %rest : f32
  %b = lw.reduce add %other over row
  %y = arith.addf %a, %b : f32
  lw.store %y, "y" : f32
}
