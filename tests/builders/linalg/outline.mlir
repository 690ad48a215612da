// RUN: lanewise-opt %s --lw-outline --split-input-file --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// What is printed parses again, and has nothing more to outline.
// RUN: lanewise-opt %t --lw-outline --split-input-file 2>/dev/null | diff %t -
// RUN: lanewise-opt %s --lw-outline=exact-casts --split-input-file 2>/dev/null \
// RUN:   | FileCheck %s --check-prefix=EXACT

// Equal regions share a kernel, and what is no kernel stays.
// CHECK-LABEL: lw.kernel @kernel0(
// CHECK:         lw.silu
// CHECK-NOT:   lw.kernel
// CHECK:       %[[G:.*]] = linalg.matmul
// CHECK:       %[[A:.*]] = lw.call @kernel0(%[[G]], %{{.*}}) sizes [1, 8, 1, 8] strides [8, 8]
// CHECK:       %[[B:.*]] = call @opaque(%[[A]])
// CHECK:       lw.call @kernel0(%[[B]],
!m = tensor<8x8xf32>
func.func private @opaque(!m) -> !m
func.func @layers(%x: !m) -> !m {
  %one = arith.constant dense<1.0> : !m
  // expected-remark @below {{not outlined: 'linalg.matmul' op cannot be compiled: it has a reduction loop}}
  %g = linalg.matmul ins(%x, %x : !m, !m) outs(%x : !m) -> !m
  %0 = arith.negf %g : !m
  %1 = math.exp %0 : !m
  %2 = arith.addf %1, %one : !m
  %a = arith.divf %g, %2 : !m
  %b = call @opaque(%a) : (!m) -> !m
  %3 = arith.negf %b : !m
  %4 = math.exp %3 : !m
  %5 = arith.addf %4, %one : !m
  %y = arith.divf %b, %5 : !m
  return %y : !m
}

// -----

// An op that cannot be compiled parts a region in two.
// CHECK-LABEL: func.func @parted
// CHECK:       %[[A:.*]] = lw.call @kernel0(%arg0,
// CHECK-NEXT:  %[[B:.*]] = math.tan %[[A]]
// CHECK:       lw.call @kernel1(%[[B]],
func.func @parted(%x: tensor<8xf32>) -> tensor<8xf32> {
  %a = math.exp %x : tensor<8xf32>
  // expected-remark @below {{not outlined: 'math.tan' op cannot be compiled}}
  %b = math.tan %a : tensor<8xf32>
  %c = math.tanh %b : tensor<8xf32>
  %y = arith.mulf %c, %c : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// A value that is needed later is a second output. One that is needed earlier
// has a kernel of its own.
// CHECK-LABEL: func.func @shared
// CHECK:       %[[EARLY:.*]] = lw.call @kernel0(%arg0,
// CHECK-NEXT:  call @sink(%[[EARLY]])
// CHECK:       %[[BOTH:.*]]:2 = lw.call @kernel1(%[[EARLY]],
// CHECK-NEXT:  return %[[BOTH]]#0, %[[BOTH]]#1
func.func private @sink(tensor<8xf32>)
func.func @shared(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %early = math.exp %x : tensor<8xf32>
  call @sink(%early) : (tensor<8xf32>) -> ()
  %late = math.tanh %early : tensor<8xf32>
  %y = math.sqrt %late : tensor<8xf32>
  return %late, %y : tensor<8xf32>, tensor<8xf32>
}

// -----

// Inside a loop too. A scalar goes by memory, since it may be infinite.
// CHECK-LABEL: input "arg0" : f32 by single
// CHECK:       scf.for
// CHECK:       tensor.from_elements %arg1 : tensor<f32>
// CHECK:       lw.call
func.func @in_a_loop(%x: tensor<8xf32>, %floor: f32, %n: index) -> tensor<8xf32> {
  %y = scf.for %i = %n to %n step %n iter_args(%v = %x) -> tensor<8xf32> {
    %floors = tensor.splat %floor : tensor<8xf32>
    %next = arith.maximumf %v, %floors : tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}

// -----

// Moves and casts alone are worth no kernel.
// CHECK-LABEL: func.func @only_moves
// CHECK-NOT:   lw.call
// CHECK:       return
func.func @only_moves(%x: tensor<2x4xf32>) -> tensor<8xbf16> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  %y = arith.truncf %flat : tensor<8xf32> to tensor<8xbf16>
  return %y : tensor<8xbf16>
}

// -----

// CHECK:       math.tanh
// CHECK-NEXT:  arith.mulf
// CHECK-LABEL: func.func @casts
// EXACT:       lw.round
// EXACT-NEXT:  arith.mulf
// EXACT-LABEL: func.func @casts
func.func @casts(%x: tensor<8xbf16>) -> tensor<8xbf16> {
  %wide = arith.extf %x : tensor<8xbf16> to tensor<8xf32>
  %curve = math.tanh %wide : tensor<8xf32>
  %narrow = arith.truncf %curve : tensor<8xf32> to tensor<8xbf16>
  %y = arith.mulf %narrow, %x : tensor<8xbf16>
  return %y : tensor<8xbf16>
}

// -----

// CHECK-LABEL: in_place "x" : f32
// CHECK:       lw.call @kernel0(%arg0) sizes [1, %{{.*}}, 1, 4] strides [4] : (memref<?x4xf32>) -> ()
// CHECK-NEXT:  linalg.exp
func.func @buffers(%x: memref<?x4xf32>, %y: memref<4xf32, strided<[1], offset: 2>>) {
  linalg.exp ins(%x : memref<?x4xf32>) outs(%x : memref<?x4xf32>)
  // expected-remark @below {{a memref with a layout}}
  linalg.exp ins(%y : memref<4xf32, strided<[1], offset: 2>>) outs(%y : memref<4xf32, strided<[1], offset: 2>>)
  return
}

// -----

// The slice may be shorter than %table, so its rows are not %table's.
// CHECK-LABEL: func.func @maybe_shorter
// CHECK:       %[[SLICE:.*]] = tensor.extract_slice
// CHECK:       lw.call @kernel0(%[[SLICE]], %arg0,
func.func @maybe_shorter(%x: tensor<2x?xf32>, %table: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<2x?xf32>
  %slice = tensor.extract_slice %table[0, 0] [2, %n] [1, 1] : tensor<2x?xf32> to tensor<2x?xf32>
  %y = arith.addf %slice, %x : tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}

// -----

// Nor need two rows of dynamic size be as long as each other.
// CHECK-LABEL: func.func @two_widths
// CHECK-COUNT-2: lw.call
func.func @two_widths(%a: tensor<3x?xf32>, %b: tensor<3x?xf32>, %start: tensor<3xf32>) -> tensor<3x?xf32> {
  %sums = linalg.reduce { arith.addf } ins(%a : tensor<3x?xf32>) outs(%start : tensor<3xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<3xf32>) outs(%b : tensor<3x?xf32>) dimensions = [1]
  %y = arith.mulf %spread, %b : tensor<3x?xf32>
  return %y : tensor<3x?xf32>
}

// -----

// CHECK:       lw.reduce max
// CHECK:       lw.reduce add
// CHECK-LABEL: func.func @softmax
// CHECK:       lw.call @kernel0(%arg0,
// CHECK-NEXT:  linalg.softmax dimension(0)
func.func @softmax(%x: tensor<?x32xf32>, %out: tensor<?x32xf32>, %m: memref<4x4xf32>) -> tensor<?x32xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x32xf32>) outs(%out : tensor<?x32xf32>) -> tensor<?x32xf32>
  // expected-remark @below {{not outlined: 'linalg.softmax' op can only be compiled on tensors}}
  linalg.softmax dimension(0) ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return %y : tensor<?x32xf32>
}

// -----

// The sizes that a row map uses follow the four of the axes.
// CHECK-LABEL: by row row_map [n1 mod n2]
// CHECK:       lw.call @kernel0({{.*}}) sizes [1, %{{.*}}, 1, %{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}] strides
func.func @per_channel(%x: tensor<?x?x?x?xf32>, %scale: tensor<?xf32>) -> tensor<?x?x?x?xf32> {
  %spread = linalg.broadcast ins(%scale : tensor<?xf32>) outs(%x : tensor<?x?x?x?xf32>) dimensions = [0, 2, 3]
  %y = arith.mulf %x, %spread : tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

// -----

// CHECK-LABEL: input "x" : f32 strided,
// CHECK-NOT:   linalg.transpose
// CHECK:       lw.call @kernel0(%arg0, %{{.*}}) sizes [1, 8, 1, 4] strides [1, 8, 4]
func.func @transposed(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<8x4xf32>
  %t = linalg.transpose ins(%x : tensor<4x8xf32>) outs(%empty : tensor<8x4xf32>) permutation = [1, 0]
  %y = math.exp %t : tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}
