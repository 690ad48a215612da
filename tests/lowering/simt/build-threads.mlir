// RUN: lanewise-opt %s --lw-build-threads | FileCheck %s

// The schedule is followed as it stands: two columns, and a tail.
// CHECK-LABEL: llvm.func @lanewise_pairs(
// CHECK-SAME: #simt.schedule<threads = 64, columns = 2, tail = true>
// CHECK: simt.thread_id
// CHECK: llvm.load {{.*}} {alignment = 4 : i64} : !llvm.ptr<1> -> vector<2xi32>
// CHECK: arith.mulf {{.*}} : vector<2xf32>
// CHECK: llvm.store {{.*}} : vector<2xi32>
// CHECK: llvm.load {{.*}} -> vector<1xi32>
// CHECK: llvm.store {{.*}} : vector<1xi32>
lw.kernel @pairs(in_place "x" : f32) attributes {
    simt.schedule = #simt.schedule<threads = 64, columns = 2, tail = true>} {
  %x = lw.load "x" : f32
  %y = arith.mulf %x, %x : f32
  lw.store %y, "x" : f32
}

// Without threads, the function loops.
// CHECK-LABEL: llvm.func @lanewise_serial(
// CHECK-NOT: simt.thread_id
// CHECK: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr -> vector<4xi32>
// CHECK-NOT: llvm.load
lw.kernel @serial(in_place "x" : f32) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 0, columns = 4>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}
