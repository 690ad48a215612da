// RUN: lanewise-opt %s --lw-fuse-multiply-add | FileCheck %s

// CHECK-LABEL: @difference_of_products
// CHECK:      %[[A:.*]] = lw.load "x" :
// CHECK-NEXT: %[[B:.*]] = lw.load "x"[1]
// CHECK-NEXT: %[[N:.*]] = arith.negf %[[B]]
// CHECK-NEXT: %[[P:.*]] = arith.mulf %[[A]], %[[A]]
// CHECK-NEXT: %[[Y:.*]] = math.fma %[[A]], %[[N]], %[[P]]
// CHECK-NEXT: lw.store %[[Y]]
lw.kernel @difference_of_products(input "x" : f32 halves, output "y" : f32) {
  %a = lw.load "x" : f32
  %b = lw.load "x"[1] : f32
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %a, %b : f32
  %y = arith.subf %p, %q : f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @subtracted_constant
// CHECK: %[[C:.*]] = arith.constant -3.000000e+00
// CHECK: math.fma %[[X:.*]], %[[X]], %[[C]]
lw.kernel @subtracted_constant(input "x" : f32, output "y" : f32) {
  %three = arith.constant 3.0 : f32
  %x = lw.load "x" : f32
  %p = arith.mulf %x, %x : f32
  %y = arith.subf %p, %three : f32
  lw.store %y, "y" : f32
}

// A product that is used twice, rounded, or uniform stays a product.
// CHECK-LABEL: @not_fused
// CHECK-NOT: math.fma
lw.kernel @not_fused(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  %s = lw.scalar "s" : f32
  %twice = arith.mulf %x, %x : f32
  %a = arith.addf %twice, %twice : f32
  %product = arith.mulf %x, %s : f32
  %rounded = lw.round %product to bf16
  %b = arith.addf %a, %rounded : f32
  %uniform = arith.mulf %s, %s : f32
  %y = arith.addf %b, %uniform : f32
  lw.store %y, "y" : f32
}
