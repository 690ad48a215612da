// RUN: lanewise-opt %s --split-input-file --verify-diagnostics --lw-lower-accesses | FileCheck %s

#any = #simt.schedule<threads = 64, columns = 8>
#strict = #simt.schedule<threads = 64, columns = 8, tests_alignment = true>

// A mask is a branch. A vector that is cut short goes column by column.
// CHECK-LABEL: llvm.func @ragged(
// CHECK:     llvm.cond_br %arg2
// CHECK:     llvm.load {{.*}} {alignment = 2 : i64} : !llvm.ptr<1> -> vector<8xi16>
// CHECK:     llvm.load {{.*}} -> i16
// CHECK:     llvm.store {{.*}} {alignment = 2 : i64} : vector<4xi32>
// CHECK:     llvm.store {{.*}} : i16
// CHECK-NOT: simt.
llvm.func @ragged(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>, %mask: i1, %whole: i1, %count: i32)
    attributes {simt.schedule = #any} {
  %zeros = arith.constant dense<0> : vector<8xi16>
  %x = simt.load %from if %mask whole %whole or %count else %zeros columns 8
      : !llvm.ptr<1> -> vector<8xi16>
  simt.store %x to %to if %mask whole %whole or %count columns 8
      : vector<8xi16> -> !llvm.ptr<1>
  llvm.return
}

// Where the chip needs alignment, the address picks the widest parts.
// CHECK-LABEL: llvm.func @misaligned(
// CHECK:         llvm.store {{.*}} {alignment = 16 : i64} : vector<4xi32>
// CHECK-COUNT-2: llvm.store {{.*}} {alignment = 8 : i64} : vector<1xi64>
// CHECK:         llvm.store {{.*}} {alignment = 4 : i64} : vector<1xi32>
// CHECK:         llvm.store {{.*}} {alignment = 8 : i64} : vector<2xi32>
// CHECK:         llvm.store {{.*}} {alignment = 4 : i64} : vector<1xi32>
// CHECK-NOT:     llvm.store
llvm.func @misaligned(%x: vector<4xi32>, %to: !llvm.ptr<1>)
    attributes {simt.schedule = #strict} {
  %true = arith.constant true
  simt.store %x to %to if %true columns 4 : vector<4xi32> -> !llvm.ptr<1>
  llvm.return
}

// CHECK-LABEL: llvm.func @aligned(
// CHECK-NEXT: llvm.store {{.*}} {alignment = 16 : i64} : vector<4xi32>
// CHECK-NEXT: llvm.return
llvm.func @aligned(%x: vector<4xi32>, %to: !llvm.ptr<1>)
    attributes {simt.schedule = #strict} {
  %true = arith.constant true
  simt.store %x to %to if %true columns 4 aligned : vector<4xi32> -> !llvm.ptr<1>
  llvm.return
}

// A team within a wave exchanges registers.
// CHECK-LABEL: llvm.func @wave(
// CHECK:     simt.exchange %{{.*}} across 1
// CHECK:     simt.exchange %{{.*}} across 2
// CHECK-NOT: {{simt\.(exchange|barrier)}}
// CHECK:     llvm.return
llvm.func @wave(%x: f32) -> f32 attributes {simt.schedule = #any} {
  %threads = arith.constant 4 : i32
  %sum = simt.reduce ["add"] %x over %threads of 4 : f32
  llvm.return %sum : f32
}

// A larger one meets in shared memory, where its values share a barrier.
// CHECK-LABEL: llvm.func @block(
// CHECK: simt.exchange %{{.*}} across 16
// CHECK-COUNT-2: llvm.store {{.*}} !llvm.ptr<3>
// CHECK: simt.barrier
// CHECK-COUNT-2: llvm.load {{.*}} !llvm.ptr<3>
// CHECK-NOT: simt.barrier
llvm.func @block(%x: f32, %threads: i32) -> f32 attributes {simt.schedule = #any} {
  %top, %sum = simt.reduce ["max", "add"] %x, %x over %threads of 64 : f32, f32
  %both = arith.addf %top, %sum : f32
  llvm.return %both : f32
}

// -----

llvm.func @k(%x: f32, %threads: i32) {
  // expected-error @below {{must have add, max or min for each value}}
  %mean = simt.reduce ["mean"] %x over %threads of 4 : f32
  llvm.return
}

// -----

llvm.func @k(%x: vector<1xi32>, %to: !llvm.ptr<1>, %mask: i1, %whole: i1, %count: i32) {
  // expected-error @below {{must divide into 1 columns, which must be at least two}}
  simt.store %x to %to if %mask whole %whole or %count columns 1 : vector<1xi32> -> !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @k(%x: vector<1xi32>, %to: !llvm.ptr<1>, %mask: i1) {
  // expected-error @below {{must have a pointer for each vector}}
  simt.store %x, %x to %to if %mask columns 1 : vector<1xi32>, vector<1xi32> -> !llvm.ptr<1>
  llvm.return
}
