// RUN: lanewise-opt %s -split-input-file -verify-diagnostics | lanewise-opt -split-input-file | FileCheck %s

// CHECK-LABEL: lw.kernel @groups(
// CHECK: output "y" : e2m1 batched
// CHECK: output "scale" : f32 by group<32> batched
// CHECK: input "counts" : i32 by count
// CHECK-SAME: device_scalars = ["s"]
// CHECK: lw.tolerate %{{.*}} within 2.5{{0*}}e-04
// CHECK: lw.reduce max %{{.*}} over group<32>
lw.kernel @groups(input "x" : bf16 batched, output "y" : e2m1 batched,
    output "scale" : f32 by group<32> batched, input "counts" : i32 by count)
    attributes {device_scalars = ["s"]} {
  %x = lw.load "x" : f32
  %s = lw.scalar "s" : f32
  %near = lw.tolerate %x within 2.5e-4
  %most = lw.reduce max %near over group<32>
  lw.store %s, "y" : f32
  lw.store %most, "scale" : f32
}

// -----

// CHECK-LABEL: lw.kernel @cache(
// CHECK: heads [none, "cache" 16 at 8 whole] scatter "slots" or skip chunk 8
// CHECK: input "w" : f32 by column fallback [1.0{{0*}}e+00]
// CHECK: lw.reduce add %{{.*}} over head
lw.kernel @cache(input "qk" : bf16 heads ["q" 8 at 0, "k" 16 at 8 whole],
    output "cache" : bf16 heads [none, "cache" 16 at 8 whole] scatter "slots" or skip chunk 8,
    input "w" : f32 by column fallback [1.0], input "slots" : i64 by slot)
    attributes {width = 8} {
  %x = lw.load "qk" : f32
  %sum = lw.reduce add %x over head
  %has = lw.covers "w"
  %y = arith.select %has, %sum, %x : f32
  lw.store %y, "cache" : f32
}

// -----

lw.kernel @k(input "x" : f32, output "y" : f32 by group<64>) {
  %x = lw.load "x" : f32
  %most = lw.reduce max %x over group<32>
  // expected-error @below {{varies within an element of 'y'}}
  lw.store %most, "y" : f32
}

// -----

lw.kernel @k(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  // expected-error @below {{takes a size only for a group}}
  %sum = lw.reduce add %x over row<4>
  lw.store %sum, "y" : f32
}

// -----

// expected-error @below {{must be scattered by a view that is indexed by slot}}
lw.kernel @k(input "x" : f32, output "y" : f32 scatter "x" or skip) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{a written view is batched}}
lw.kernel @k(input "x" : f32 batched, output "y" : f32) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{narrower than a byte needs a plain view}}
lw.kernel @k(input "x" : f32, output "y" : e2m1 halves) {
}
