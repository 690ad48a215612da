// RUN: lanewise-opt %s --lanewise-wormhole | FileCheck %s --check-prefixes=CHECK,WH
// RUN: lanewise-opt %s --lanewise-blackhole | FileCheck %s --check-prefixes=CHECK,BH
// What is printed parses again, to the same.
// RUN: lanewise-opt %s --lanewise-blackhole -o %t && lanewise-opt %t | diff %t -
// RUN: not lanewise-opt %s --lw-set-target=chip=wormhole --sfpu-select 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not lanewise-opt %s --lw-set-target=chip=cpu --sfpu-select 2>&1 | FileCheck %s --check-prefix=TARGET

// EARLY: 'arith.cmpf' op is no SFPU instruction; run lw-apply-recipes first
// TARGET: the target must be wormhole or blackhole

// Inputs take a tile each, and only Blackhole negates for free.
// CHECK-LABEL: @signs
// CHECK-DAG: %[[A:.*]] = sfpu.load "a" fp32 at 0
// CHECK-DAG: %[[B:.*]] = sfpu.load "b" fp32 at 64
// WH-DAG:    %[[N:.*]] = sfpu.neg %[[A]]
// WH:        %[[Y:.*]] = sfpu.mad %[[A]], %[[B]], %[[N]]{{$}}
// BH:        %[[Y:.*]] = sfpu.mad %[[A]], %[[B]], %[[A]] {negate_addend}
// CHECK:     sfpu.store %[[Y]], "y" fp32 at 0
lw.kernel @signs(input "a" : f32, input "b" : f32, output "y" : f32) {
  %a = lw.load "a" : f32
  %b = lw.load "b" : f32
  %product = arith.mulf %a, %b : f32
  %y = arith.subf %product, %a : f32
  lw.store %y, "y" : f32
}

// Scalars are left to the RISC-V core.
// CHECK-LABEL: @uniform
// CHECK: %[[Q:.*]] = arith.divf
// CHECK: sfpu.splat %[[Q]] : f32
lw.kernel @uniform(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  %s = lw.scalar "s" : f32
  %t = lw.scalar "t" : f32
  %q = arith.divf %s, %t : f32
  %y = arith.mulf %x, %q : f32
  lw.store %y, "y" : f32
}

// The flags can only be and-ed, so "or" tests the opposites and swaps the arms.
// The other arm is "a", which is in the result's place already.
// CHECK-LABEL: @either
// CHECK-DAG: %[[A:.*]] = sfpu.load "a"
// CHECK-DAG: %[[B:.*]] = sfpu.load "b"
// CHECK-DAG: %[[P:.*]] = sfpu.test nonnegative %[[A]]
// CHECK-DAG: %[[Q:.*]] = sfpu.test nonnegative %[[B]]
// CHECK:     sfpu.store %[[B]], "y" bits32 at 0 if %[[P]], %[[Q]]
lw.kernel @either(input "a" : i32, input "b" : i32, output "y" : i32) {
  %zero = arith.constant 0 : i32
  %a = lw.load "a" : i32
  %b = lw.load "b" : i32
  %p = arith.cmpi slt, %a, %zero : i32
  %q = arith.cmpi slt, %b, %zero : i32
  %any = arith.ori %p, %q : i1
  %y = arith.select %any, %a, %b : i32
  lw.store %y, "y" : i32
}

// The result replaces "a", so "a" is loaded first although "z" alone needs it.
// CHECK-LABEL: @load_before_store
// CHECK: sfpu.load "a" fp32 at 0
// CHECK: sfpu.store {{.*}} "y" fp32 at 0
lw.kernel @load_before_store(
    input "a" : f32, input "b" : f32, output "y" : f32, output "z" : f32) {
  %a = lw.load "a" : f32
  %b = lw.load "b" : f32
  lw.store %b, "y" : f32
  lw.store %a, "z" : f32
}

// Four vectors share one Threefry call, which has one "or" in each round.
// CHECK-LABEL: @draws
// CHECK-COUNT-13: sfpu.or
// CHECK-NOT: sfpu.or
// CHECK: sfpu.store {{.*}} at 18
lw.kernel @draws(output "y" : i32) {
  %bits = lw.random threefry stream 0
  lw.store %bits, "y" : i32
}

// CHECK-LABEL: @compare
// CHECK: sfpu.test
lw.kernel @compare(input "x" : bf16, output "y" : bool) {
  %one = arith.constant 1.0 : f32
  %x = lw.load "x" : f32
  %y = arith.cmpf olt, %x, %one : f32
  lw.store %y, "y" : i1
}
