// RUN: lanewise-opt %s --split-input-file --verify-diagnostics \
// RUN:   --lw-distribute="block-threads=128 heads-per-thread=1 needs-alignment" | FileCheck %s
// RUN: not lanewise-opt %s --split-input-file --lw-build-threads 2>&1 | FileCheck %s --check-prefix=UNSCHEDULED

// UNSCHEDULED: the kernel has no schedule; run lw-choose-schedule first

// CHECK-LABEL: llvm.func @lanewise_copy(
// CHECK-SAME: #simt.schedule<threads = 128, columns = 8, tail = true, tests_alignment = true>
// CHECK-NOT: {{simt\.(load|store)}}
// CHECK: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<1> -> vector<8xi16>
// CHECK: llvm.load {{.*}} {alignment = 2 : i64} : !llvm.ptr<1> -> i16
lw.kernel @copy(input "x" : bf16, output "y" : bf16) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

lw.kernel @unexpanded(in_place "x" : f32) {
  %x = lw.load "x" : f32
  // expected-error @below {{must be expanded by the target's recipes first}}
  %y = lw.sigmoid %x
  lw.store %y, "x" : f32
}

// -----

lw.kernel @hardware_bits(output "y" : i32) {
  // expected-error @below {{rng=hardware is the Tensix SFPU's own generator}}
  %y = lw.random hardware stream 0
  lw.store %y, "y" : i32
}
