// RUN: lanewise-opt %s | lanewise-opt | FileCheck %s
// RUN: lanewise-opt %s --mlir-print-op-generic | lanewise-opt | FileCheck %s

// CHECK-LABEL: lw.kernel @views(
// CHECK-NEXT: input "x" : bf16 halves shape [4, 64],
// CHECK-NEXT: input "bias" : f16 adjacent by column,
// CHECK-NEXT: input "gain" : f32 by row row_map [2 mod 8, 1 mod 2],
// CHECK-NEXT: output "y" : e4m3fn,
// CHECK-NEXT: output "z" : bf16) attributes {aligned, assume_finite, fast, replay_slots = 32 : i32}
lw.kernel @views(
    input "x" : bfloat16 shape [4, 64] halves,
    input "bias" : f16 by column adjacent,
    input "gain" : f32 by row row_map [2 mod 8, 1 mod 2],
    output "y" : e4m3fn,
    output "z" : bf16)
    attributes {fast, assume_finite, aligned, replay_slots = 32 : i32} {
  // CHECK: lw.load "x"[1] : f32
  %x = lw.load "x"[1] : f32
  // CHECK: lw.scalar "p" default 5.000000e-01 max 1.000000e+00 : f32
  %p = lw.scalar "p" max 1.0 default 0.5 : f32
  // CHECK: lw.random philox stream 3
  %bits = lw.random philox stream 3
  // CHECK: lw.round %{{.*}} to bf16
  %rounded = lw.round %x to bf16
  lw.store %p, "y" : f32
  // CHECK: lw.store %{{.*}}, "z" truncate : f32
  lw.store %rounded, "z" truncate : f32
}

// CHECK-LABEL: lw.kernel @heads(
// CHECK-NEXT: in_place "qk" : f32 heads ["q" 192 at 128, "k" 64 at 0],
// CHECK-NEXT: input "table" : f32 type_follows_target by table axes [0, 2],
// CHECK-NEXT: input "positions" : i32 by position)
lw.kernel @heads(
    in_place "qk" : f32 heads ["q" 192 at 128, "k" 64 at 0],
    input "table" : f32 type_follows_target by table axes [0, 2],
    input "positions" : i32 by position) attributes {width = 2} {
  %0 = lw.load "table" : f32
  lw.store %0, "qk" : f32
}

// CHECK-LABEL: lw.kernel @sums(
// CHECK: output "modulation" : bf16 row_map [n0 * n1, 1 mod n0] summed,
// CHECK-NEXT: output "all" : f32 by single summed,
// CHECK-NEXT: output "total" : f32 by row saved)
lw.kernel @sums(
    input "x" : bf16,
    output "modulation" : bf16 summed row_map [n0 * n1, 1 mod n0],
    output "all" : f32 by single summed,
    output "total" : f32 saved by row) {
  %x = lw.load "x" : f32
  // CHECK: lw.column : i32
  %index = lw.column : i32
  %place = arith.sitofp %index : i32 to f32
  // CHECK: lw.detach
  %constant = lw.detach %x
  // CHECK: lw.reduce running add
  %total = lw.reduce running add %x over row
  lw.store %place, "modulation" : f32
  lw.store %constant, "all" : f32
  lw.store %total, "total" : f32
}
