// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{invalid kernel name}}
lw.kernel @"a b"(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{keyword of C or C++}}
lw.kernel @float(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{the name 'x' is used twice}}
lw.kernel @k(input "x" : bf16, input "x" : f32, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{a kernel needs an output}}
lw.kernel @k(input "x" : bf16) {
  %0 = lw.load "x" : f32
}

// -----

// expected-error @below {{unknown element type 'f4'}}
lw.kernel @k(input "x" : f4, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{type i16 is not possible here}}
lw.kernel @k(input "x" : i16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{only a view indexed by element, or an output that is summed or by row or group, can be written}}
lw.kernel @k(input "x" : bf16, output "y" : bf16 by column) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{a view without columns cannot have two parts}}
lw.kernel @k(input "x" : bf16 halves by row, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{a kernel with a table has one position view}}
lw.kernel @k(input "x" : bf16 by table, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{a view with heads needs a fixed width}}
lw.kernel @k(input "x" : bf16, in_place "y" : bf16 heads ["q" 8 at 0]) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{6 channels from 4 do not fit a head of 8}}
lw.kernel @k(input "x" : bf16, in_place "y" : bf16 heads ["q" 8 at 4]) attributes {width = 6} {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{at most 2^40 elements}}
lw.kernel @k(input "x" : bf16 shape [4294967296, 4294967296], output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{'dst_mode' failed to satisfy constraint: bf16 or fp32}}
lw.kernel @k(input "x" : bf16, output "y" : bf16) attributes {dst_mode = 3} {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{invalid replay_slots 8}}
lw.kernel @k(input "x" : bf16, output "y" : bf16) attributes {replay_slots = 8 : i32} {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{never stores part 1 of 'y'}}
lw.kernel @k(input "x" : bf16, output "y" : bf16 halves) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{must be in order, and hold its default}}
lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.scalar "p" default 2.0 max 1.0 : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.scalar "p" : f32
  // expected-error @below {{differs from an earlier one}}
  %1 = lw.scalar "p" : i32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  // expected-error @below {{names 'z', which is not a view}}
  %0 = lw.load "z" : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  // expected-error @below {{names part 1 of a view that has 1}}
  %0 = lw.load "x"[1] : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  // expected-error @below {{must have type 'f32'}}
  %0 = lw.load "x" : i32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  // expected-error @below {{cannot read an output}}
  %0 = lw.load "y" : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{cannot write an input}}
  lw.store %0, "x" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : f16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{can only truncate to bf16}}
  lw.store %0, "y" truncate : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
  // expected-error @below {{writes a part that is already written}}
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{cannot be compiled in a kernel}}
  %1 = math.tan %0 : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{cannot be compiled in a kernel}}
  %1 = lw.native.exp2 %0
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{a body computes in f32, i32 and i1}}
  %1 = arith.constant 1.0 : f64
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  // expected-error @below {{cannot have fast-math}}
  %1 = arith.mulf %0, %0 fastmath<contract> : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  %1 = arith.constant true
  // expected-error @below {{cannot work on i1}}
  %2 = arith.addi %1, %1 : i1
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, output "y" : bf16) {
  %0 = lw.load "x" : f32
  %1 = arith.constant 32 : i32
  // expected-error @below {{must shift by a constant from 0 to 31}}
  %2 = arith.shli %1, %1 : i32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : bf16, in_place "y" : bf16 heads ["q" 8 at 0]) attributes {width = 8} {
  %0 = lw.load "x" : f32
  // expected-error @below {{cannot be used in a kernel with heads}}
  %1 = lw.random threefry stream 0
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{IR format version 2 is newer}}
module attributes {lw.version = 2} {}

// -----

// expected-error @below {{unknown target 'gfx1'}}
module attributes {lw.target = #lw.target<"gfx1">} {}

// -----

// expected-error @below {{invalid attribute "lw.chip"}}
module attributes {lw.chip} {}

// -----

// expected-error @below {{can be summed}}
lw.kernel @k(input "x" : f32, output "y" : i32 by column summed) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{can be summed}}
lw.kernel @k(input "x" : f32, output "y" : f32 by group<32> summed) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{must nest}}
lw.kernel @k(input "x" : f32, output "y" : f32 row_map [n0 mod 2, 1 mod n1] summed) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{must nest}}
lw.kernel @k(input "x" : f32, output "y" : f32 row_map [6, 1 mod 4] summed) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

// expected-error @below {{can be saved}}
lw.kernel @k(input "x" : f32, output "y" : e4m3fn saved) {
  %0 = lw.load "x" : f32
  lw.store %0, "y" : f32
}

// -----

lw.kernel @k(input "x" : f32, output "y" : f32) {
  %0 = lw.load "x" : f32
  // expected-error @below {{can only be running if it is a sum}}
  %1 = lw.reduce running max %0 over row
  lw.store %1, "y" : f32
}
