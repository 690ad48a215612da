// Which of a host's 16-bit roundings lw-outline keeps.
// RUN: lanewise-opt %s --lw-outline --split-input-file | FileCheck %s

// CHECK-LABEL: lw.kernel
// CHECK:       %[[HIGH:.*]] = lw.round %[[X:.*]] to bf16
// CHECK-NEXT:  arith.subf %[[X]], %[[HIGH]]
// CHECK:       func.func @low_half
func.func @low_half(%x: tensor<8xf32>) -> tensor<8xbf16> {
  %high = arith.truncf %x : tensor<8xf32> to tensor<8xbf16>
  %wide = arith.extf %high : tensor<8xbf16> to tensor<8xf32>
  %rest = arith.subf %x, %wide : tensor<8xf32>
  %low = arith.truncf %rest : tensor<8xf32> to tensor<8xbf16>
  return %low : tensor<8xbf16>
}

// -----

// CHECK-LABEL: lw.kernel
// CHECK:       lw.round_to_f16
// CHECK:       func.func @stored_wide
func.func @stored_wide(%x: tensor<8xf32>, %w: tensor<8xf32>) -> tensor<8xf32> {
  %narrow = arith.truncf %x : tensor<8xf32> to tensor<8xf16>
  %wide = arith.extf %narrow : tensor<8xf16> to tensor<8xf32>
  %y = arith.mulf %wide, %w : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: lw.kernel
// CHECK:       lw.round
// CHECK-NEXT:  arith.cmpf
// CHECK:       func.func @fits
func.func @fits(%x: tensor<8xf32>) -> tensor<8xi1> {
  %narrow = arith.truncf %x : tensor<8xf32> to tensor<8xbf16>
  %wide = arith.extf %narrow : tensor<8xbf16> to tensor<8xf32>
  %y = arith.cmpf oeq, %x, %wide : tensor<8xf32>
  return %y : tensor<8xi1>
}

// -----

// CHECK-LABEL: lw.kernel
// CHECK:       lw.round
// CHECK-NEXT:  math.sin
// CHECK:       func.func @magnified
func.func @magnified(%x: tensor<8xf32>) -> tensor<8xbf16> {
  %narrow = arith.truncf %x : tensor<8xf32> to tensor<8xbf16>
  %y = math.sin %narrow : tensor<8xbf16>
  return %y : tensor<8xbf16>
}

// -----

// Kahan's sum has no cast.
// CHECK-LABEL: lw.kernel
// CHECK:       arith.addf
// CHECK-NEXT:  lw.round
// CHECK-NEXT:  arith.subf
// CHECK-NEXT:  arith.subf
// CHECK:       func.func @compensated
func.func @compensated(%s: tensor<8xbf16>, %y: tensor<8xbf16>) -> tensor<8xbf16> {
  %t = arith.addf %s, %y : tensor<8xbf16>
  %added = arith.subf %t, %s : tensor<8xbf16>
  %lost = arith.subf %added, %y : tensor<8xbf16>
  return %lost : tensor<8xbf16>
}

// -----

// A GELU with a cast around each step is still whole, whatever takes its result.
// CHECK-LABEL: lw.kernel
// CHECK:       lw.load
// CHECK-NEXT:  lw.gelu
// CHECK-NEXT:  lw.round
// CHECK-NEXT:  arith.subf
// CHECK:       func.func @gelu
!h = tensor<8xbf16>
!f = tensor<8xf32>
func.func @gelu(%x: !h) -> !f {
  %root = arith.constant dense<0.70703125> : !f
  %half = arith.constant dense<0.5> : !h
  %one = arith.constant dense<1.0> : !h
  %wide = arith.extf %x : !h to !f
  %0 = arith.mulf %wide, %root : !f
  %1 = arith.truncf %0 : !f to !h
  %2 = arith.extf %1 : !h to !f
  %3 = math.erf %2 : !f
  %4 = arith.truncf %3 : !f to !h
  %5 = arith.addf %4, %one : !h
  %6 = arith.mulf %x, %half : !h
  %7 = arith.mulf %6, %5 : !h
  %8 = arith.extf %7 : !h to !f
  %y = arith.subf %8, %wide : !f
  return %y : !f
}
