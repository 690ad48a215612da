// RUN: lanewise-opt %s --lw-build-threads | lanewise-opt | FileCheck %s

// One copy of the body serves a ragged row, whose accesses take a count.
// CHECK-LABEL: llvm.func @lanewise_pairs(
// CHECK:     simt.thread_id
// CHECK:     %[[X:.*]] = simt.load %{{.*}} if %{{.*}} whole %{{.*}} or %[[LEFT:.*]] else %{{.*}} columns 2 : !llvm.ptr<1> -> vector<2xi32>
// CHECK:     arith.mulf {{.*}} : vector<2xf32>
// CHECK:     simt.store %{{.*}} to %{{.*}} if %{{.*}} whole %{{.*}} or %[[LEFT]] columns 2 :
// CHECK-NOT: arith.mulf
lw.kernel @pairs(in_place "x" : f32) attributes {simt.schedule =
    #simt.schedule<threads = 64, columns = 2, tail = true, one_path = true>} {
  %x = lw.load "x" : f32
  %y = arith.mulf %x, %x : f32
  lw.store %y, "x" : f32
}

// Launches of whole, aligned vectors get a copy of their own. Accesses under
// one mask are one op.
// CHECK-LABEL: llvm.func @lanewise_regular(
// CHECK: simt.load %{{.*}}, %{{.*}} if %{{[a-z0-9_]*}} else {{.*}} columns 4 aligned :
// CHECK: simt.store {{.*}} columns 4 aligned :
// CHECK: simt.load {{.*}} whole {{.*}} columns 4 :
// CHECK: simt.store {{.*}} whole {{.*}} columns 4 :
lw.kernel @regular(input "x" : f32 halves, output "y" : f32) attributes {
    simt.schedule = #simt.schedule<threads = 64, columns = 4, tail = true,
                                   tests_alignment = true>} {
  %a = lw.load "x" : f32
  %b = lw.load "x"[1] : f32
  %y = arith.mulf %a, %b : f32
  lw.store %y, "y" : f32
}

// Without threads, the function loops.
// CHECK-LABEL: llvm.func @lanewise_serial(
// CHECK-NOT: simt.thread_id
// CHECK:     simt.load {{.*}} aligned : !llvm.ptr -> vector<4xi32>
// CHECK-NOT: simt.load
lw.kernel @serial(in_place "x" : f32) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 0, columns = 4>} {
  %x = lw.load "x" : f32
  lw.store %x, "x" : f32
}

// A team of 4 takes a group. Each phase ends in a reduction, and one thread
// stores what the group shares.
// CHECK-LABEL: llvm.func @lanewise_groups(
// CHECK: simt.load {{.*}} -> vector<4xi32>
// CHECK: simt.reduce ["max"] %{{.*}} over %{{.*}} of 4 : f32
// CHECK: simt.reduce ["add"] %{{.*}} over %{{.*}} of 4 : f32
// CHECK: simt.store {{.*}} : vector<1xi32> -> !llvm.ptr<1>
lw.kernel @groups(input "x" : f32, output "y" : f32 by group<16>) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 64, columns = 4, team = 4,
                                            span = 16>} {
  %x = lw.load "x" : f32
  %top = lw.reduce max %x over group<16>
  %rest = arith.subf %x, %top : f32
  %sum = lw.reduce add %rest over group<16>
  lw.store %sum, "y" : f32
}

// Elements that are no neighbours take an access each.
// CHECK-LABEL: llvm.func @lanewise_strided(
// CHECK: simt.load {{.*}} -> vector<1xi32>, vector<1xi32>{{$}}
// CHECK: simt.store {{.*}} : vector<2xi32> -> !llvm.ptr<1>
lw.kernel @strided(input "x" : f32 strided, output "y" : f32) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 64, columns = 2>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// A position outside the table is rare, and masks the table's load.
// CHECK-LABEL: llvm.func @lanewise_table(
// CHECK: llvm.load {{.*}} -> i64
// CHECK: simt.load {{.*}} {rarely_masked}
lw.kernel @table(input "t" : f32 by table, input "at" : i64 by position,
                 output "y" : f32) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 64, columns = 2>} {
  %t = lw.load "t" : f32
  lw.store %t, "y" : f32
}

// The reductions of one phase share an op. A thread walks down its strip with
// the partial sums in registers, and the later stages add those up.
// CHECK-LABEL: llvm.func @lanewise_strips(
// CHECK: simt.release_next
// CHECK: simt.load {{.*}} -> vector<4xi32>
// CHECK: simt.prefetch
// CHECK: simt.reduce ["add", "max"] {{.*}} of 64 turn
// CHECK: arith.addf {{.*}} : vector<4xf32>
// CHECK: simt.store {{.*}} : vector<4xi32>
// CHECK: simt.reduce ["add", "add", "add", "add"] {{.*}} of 32 :
lw.kernel @strips(input "x" : f32, output "y" : f32 by column summed) attributes {
    aligned, simt.schedule = #simt.schedule<threads = 64, columns = 4, team = 1,
                                            prefetches = true>} {
  %x = lw.load "x" : f32
  %sum = lw.reduce add %x over row
  %top = lw.reduce max %x over row
  %both = arith.subf %sum, %top : f32
  lw.store %both, "y" : f32
}
