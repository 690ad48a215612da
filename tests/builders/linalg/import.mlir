// RUN: lanewise-opt %s --lw-import-linalg | FileCheck %s

// CHECK: module attributes {lw.version = 1 : i32}

#all = affine_map<(n, c, w) -> (n, c, w)>

// CHECK-LABEL: lw.kernel @broadcasts(
// CHECK-NEXT:    input "arg0" : f32 shape [2, 3, 8],
// CHECK-NEXT:    input "arg1" : f32 by column shape [8],
// CHECK-NEXT:    input "arg2" : f32 by row shape [2, 3, 1],
// CHECK-NEXT:    input "arg3" : f32 by single,
// CHECK-NEXT:    input "arg4" : f32 by row row_map [1 mod 3] shape [3],
// CHECK-NEXT:    input "arg5" : f32 row_map [1 mod 3, 3 mod 2] shape [3, 2, 8],
// CHECK-NEXT:    output "y" : f32 shape [2, 3, 8]) attributes {width = 8 : i64}
func.func @broadcasts(%x: tensor<2x3x8xf32>, %column: tensor<8xf32>,
    %row: tensor<2x3x1xf32>, %single: tensor<f32>, %channel: tensor<3xf32>,
    %swapped: tensor<3x2x8xf32>, %unused: tensor<5xi8>) -> tensor<2x3x8xf32> {
  %y = linalg.generic {
      indexing_maps = [#all, affine_map<(n, c, w) -> (w)>,
        affine_map<(n, c, w) -> (n, c, 0)>, affine_map<(n, c, w) -> ()>,
        affine_map<(n, c, w) -> (c)>, affine_map<(n, c, w) -> (c, n, w)>, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %column, %row, %single, %channel, %swapped : tensor<2x3x8xf32>,
        tensor<8xf32>, tensor<2x3x1xf32>, tensor<f32>, tensor<3xf32>,
        tensor<3x2x8xf32>)
      outs(%x : tensor<2x3x8xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32, %f: f32, %old: f32):
    %0 = math.fma %a, %b, %c : f32
    %1 = math.fma %0, %d, %e : f32
    %2 = arith.addf %1, %f : f32
    linalg.yield %2 : f32
  } -> tensor<2x3x8xf32>
  return %y : tensor<2x3x8xf32>
}

// Batches and heads come before run-time sizes.
// CHECK-LABEL: lw.kernel @by_batch(
// CHECK-NEXT:    input "x" : f32 by column batched shape [n1, 8],
// CHECK-NEXT:    output "y" : f32 batched shape [n1, n0, 8])
func.func @by_batch(%x: tensor<?x8xf32>, %y: tensor<?x?x8xf32>) -> tensor<?x?x8xf32> {
  %0 = linalg.broadcast ins(%x : tensor<?x8xf32>) outs(%y : tensor<?x?x8xf32>) dimensions = [1]
  return %0 : tensor<?x?x8xf32>
}

// CHECK-LABEL: lw.kernel @by_channel(
// CHECK-NEXT:    input "x" : f32 by row row_map [n1 mod n2] shape [n2],
// CHECK-NEXT:    output "y" : f32 shape [n3, n2, n1, width])
func.func @by_channel(%x: tensor<?xf32>, %y: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %0 = linalg.broadcast ins(%x : tensor<?xf32>) outs(%y : tensor<?x?x?x?xf32>) dimensions = [0, 2, 3]
  return %0 : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: lw.kernel @named_ops(
// CHECK-NEXT:    input "gate" : f16 shape [width],
// CHECK-NEXT:    output "out" : f16 shape [width]) {
// CHECK-NEXT:    %[[TWO:.*]] = arith.constant 2.000000e+00 : f32
// CHECK-NEXT:    %0 = lw.load "gate" : f32
// CHECK-NEXT:    %1 = math.exp %0 : f32
// CHECK-NEXT:    %2 = lw.scalar "limit" : f32
// CHECK-NEXT:    %3 = arith.minimumf %1, %2 : f32
// CHECK-NEXT:    %4 = arith.mulf %3, %[[TWO]] : f32
// CHECK-NEXT:    lw.store %4, "out" : f32
!t = tensor<?xf16>
func.func @named_ops(%x: !t {lw.name = "gate"}, %limit: f16 {lw.name = "limit"})
    -> (!t {lw.name = "out"}) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2.0 : f16
  %n = tensor.dim %x, %c0 : !t
  %empty = tensor.empty(%n) : !t
  %limits = linalg.fill ins(%limit : f16) outs(%empty : !t) -> !t
  %twos = tensor.splat %two[%n] : !t
  %0 = linalg.exp ins(%x : !t) outs(%empty : !t) -> !t
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<min_signed>
    ins(%0, %limits : !t, !t) outs(%empty : !t) -> !t
  %2 = arith.mulf %1, %twos : !t
  return %2 : !t
}

// Each op reads what the last one before it wrote.
// CHECK-LABEL: lw.kernel @memory(
// CHECK-NEXT:    in_place "x" : f32 shape [4],
// CHECK-NEXT:    output "arg1" : f32 shape [4])
// CHECK-NEXT:    %0 = lw.load "x" : f32
// CHECK-NEXT:    %1 = math.exp %0 : f32
// CHECK-NEXT:    %2 = math.tanh %1 : f32
// CHECK-NEXT:    lw.store %2, "x" : f32
// CHECK-NEXT:    lw.store %1, "arg1" : f32
func.func @memory(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  linalg.tanh ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// A cast rounds, unless the store is about to.
// CHECK-LABEL: lw.kernel @casts(
// CHECK:         output "y0" : bf16 shape [4],
// CHECK-NEXT:    output "y1" : e5m2 shape [4])
// CHECK-NEXT:    %0 = lw.load "x" : f32
// CHECK-NEXT:    %1 = lw.round %0 to bf16
// CHECK-NEXT:    %2 = arith.mulf %1, %1 : f32
// CHECK-NEXT:    lw.store %0, "y0" : f32
// CHECK-NEXT:    lw.store %2, "y1" : f32
func.func @casts(%x: tensor<4xf32>) -> (tensor<4xbf16>, tensor<4xf8E5M2>) {
  %0 = arith.truncf %x : tensor<4xf32> to tensor<4xbf16>
  %1 = arith.mulf %0, %0 : tensor<4xbf16>
  %2 = arith.truncf %1 : tensor<4xbf16> to tensor<4xf8E5M2>
  return %0, %2 : tensor<4xbf16>, tensor<4xf8E5M2>
}

// CHECK-LABEL: lw.kernel @gelus(
// CHECK:         %[[X:.*]] = lw.load "x" : f32
// CHECK-NEXT:    %[[ERF:.*]] = lw.gelu %[[X]]
// CHECK-NEXT:    %[[TANH:.*]] = lw.gelu_tanh %[[X]]
// A constant of its own makes it another function.
// CHECK:         math.erf
// CHECK:         lw.store %[[ERF]], "y0"
// CHECK-NEXT:    lw.store %[[TANH]], "y1"
!v = tensor<4xf32>
func.func @gelus(%x: !v) -> (!v, !v, !v) {
  %half = arith.constant dense<0.5> : !v
  %one = arith.constant dense<1.0> : !v
  %three = arith.constant dense<3.0> : !v
  %root2 = arith.constant dense<1.41421356> : !v
  %nearly = arith.constant dense<1.4142> : !v
  %a = arith.constant dense<0.044715> : !v
  %b = arith.constant dense<0.7978845608> : !v
  %halfX = arith.mulf %x, %half : !v

  %0 = arith.divf %x, %root2 : !v
  %1 = math.erf %0 : !v
  %2 = arith.addf %one, %1 : !v
  %erf = arith.mulf %halfX, %2 : !v

  %3 = math.powf %x, %three : !v
  %4 = arith.mulf %a, %3 : !v
  %5 = arith.addf %x, %4 : !v
  %6 = arith.mulf %5, %b : !v
  %7 = math.tanh %6 : !v
  %8 = arith.addf %7, %one : !v
  %9 = arith.mulf %half, %8 : !v
  %tanh = arith.mulf %x, %9 : !v

  %10 = arith.divf %x, %nearly : !v
  %11 = math.erf %10 : !v
  %12 = arith.addf %one, %11 : !v
  %other = arith.mulf %halfX, %12 : !v
  return %erf, %tanh, %other : !v, !v, !v
}

// Constants of 16 bits are as near as that type can come.
// CHECK-LABEL: lw.kernel @narrow_gelus(
// CHECK:         %[[X:.*]] = lw.load "x" : f32
// CHECK-NEXT:    lw.gelu %[[X]]
// CHECK-NEXT:    lw.gelu_tanh %[[X]]
// CHECK:         math.erf
!h = tensor<4xbf16>
func.func @narrow_gelus(%x: !h) -> (!h, !h, !h) {
  %half = arith.constant dense<0.5> : !h
  %one = arith.constant dense<1.0> : !h
  %inverse = arith.constant dense<0.70703125> : !h
  %other = arith.constant dense<0.7109375> : !h
  %a = arith.constant dense<0.044715> : !h
  %wide = arith.constant dense<0.7978845608> : tensor<4xf64>
  %b = arith.truncf %wide : tensor<4xf64> to !h
  %halfX = arith.mulf %x, %half : !h

  %0 = arith.mulf %x, %inverse : !h
  %1 = math.erf %0 : !h
  %2 = arith.addf %one, %1 : !h
  %erf = arith.mulf %halfX, %2 : !h

  %square = arith.mulf %x, %x : !h
  %3 = arith.mulf %square, %x : !h
  %4 = arith.mulf %a, %3 : !h
  %5 = arith.addf %x, %4 : !h
  %6 = arith.mulf %5, %b : !h
  %7 = math.tanh %6 : !h
  %8 = arith.addf %7, %one : !h
  %tanh = arith.mulf %halfX, %8 : !h

  %9 = arith.mulf %x, %other : !h
  %10 = math.erf %9 : !h
  %11 = arith.addf %one, %10 : !h
  %different = arith.mulf %halfX, %11 : !h
  return %erf, %tanh, %different : !h, !h, !h
}

// A private function becomes part of its caller.
// CHECK-LABEL: lw.kernel @caller(
// CHECK-NEXT:    input "x" : e4m3fn shape [4],
// CHECK-NEXT:    input "constant0" : f32 shape [4] holds "0x0000803F000000400000404000008040",
// CHECK:         math.tanh
// CHECK-NOT:   @callee
func.func @caller(%x: tensor<4xf8E4M3FN>) -> !v {
  %wide = arith.extf %x : tensor<4xf8E4M3FN> to !v
  %y = call @callee(%wide) : (!v) -> !v
  return %y : !v
}
func.func private @callee(%x: !v) -> !v {
  %weights = arith.constant dense_resource<weights> : !v
  %curve = math.tanh %x : !v
  %y = arith.mulf %curve, %weights : !v
  return %y : !v
}
{-#
  dialect_resources: {builtin: {weights: "0x040000000000803F000000400000404000008040"}}
#-}
