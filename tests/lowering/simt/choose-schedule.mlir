// RUN: lanewise-opt %s --lw-choose-schedule | FileCheck %s --check-prefixes=CHECK,ANY
// RUN: lanewise-opt %s --lw-choose-schedule="block-threads=128 heads-per-thread=1 needs-alignment" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,STRICT
// RUN: not lanewise-opt %s --lw-choose-schedule=block-threads=100 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: block-threads is 0 or a power of two from 32 to 1024

// The narrowest type fills 16 bytes.
// CHECK-LABEL: @mixed_types
// ANY:    #simt.schedule<threads = 256, columns = 8, tail = true, one_path = true>
// STRICT: #simt.schedule<threads = 128, columns = 8, tail = true, tests_alignment = true>
// CHECK-NEXT: lw.load "x"
lw.kernel @mixed_types(input "x" : f32, output "y" : bf16) {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// CHECK-LABEL: @aligned
// CHECK: #simt.schedule<threads = {{256|128}}, columns = 4{{(, one_path = true)?}}>
lw.kernel @aligned(input "x" : f32, output "y" : f32) attributes {aligned} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// A vector divides both the width and the offset within a head.
// CHECK-LABEL: @heads
// ANY:    #simt.schedule<threads = 256, columns = 4, heads = 2, one_path = true>
// STRICT: #simt.schedule<threads = 128, columns = 4, tests_alignment = true, registers = 32>
lw.kernel @heads(in_place "v" : bf16 halves heads ["q" 64 at 0, "k" 64 at 4])
    attributes {width = 16} {
  %a = lw.load "v" : f32
  %b = lw.load "v"[1] : f32
  lw.store %b, "v" : f32
  lw.store %a, "v"[1] : f32
}

// CHECK-LABEL: @threefry
// CHECK: columns = 8, vectors = 2, spacing = 2, tail = true
lw.kernel @threefry(output "y" : bf16) {
  %bits = lw.random threefry stream 0
  %y = arith.sitofp %bits : i32 to f32
  lw.store %y, "y" : f32
}

// CHECK-LABEL: @chosen_by_hand
// CHECK: #simt.schedule<threads = 64, columns = 1>
lw.kernel @chosen_by_hand(in_place "x" : bf16)
    attributes {simt.schedule = #simt.schedule<threads = 64, columns = 1>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// CHECK-LABEL: @narrow_rows
// CHECK: merges_rows = true
lw.kernel @narrow_rows(in_place "x" : bf16) attributes {width = 7 : i64} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}
