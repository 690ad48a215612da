// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @missing(%x: memref<4xf32>) {
  // expected-error @below {{names @k, which is no lw.kernel}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf32>) -> ()
  return
}

// -----

lw.kernel @k(output "y" : f32) {
  %one = arith.constant 1.0 : f32
  lw.store %one, "y" : f32
}
func.func @operands(%x: memref<4xf32>) {
  // expected-error @below {{an operand for each of the kernel's 1 views}}
  lw.call @k(%x, %x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

lw.kernel @k(output "y" : f32) {
  %one = arith.constant 1.0 : f32
  lw.store %one, "y" : f32
}
func.func @type(%x: memref<4xf16>) {
  // expected-error @below {{cannot pass 'memref<4xf16>' for 'y'}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf16>) -> ()
  return
}

// -----

lw.kernel @k(output "y" : f32 batched) {
  %one = arith.constant 1.0 : f32
  lw.store %one, "y" : f32
}
func.func @strides(%x: memref<4xf32>) {
  // expected-error @below {{must have 2 strides}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf32>) -> ()
  return
}

// -----

lw.kernel @k(output "y" : f32) {
  %one = arith.constant 1.0 : f32
  lw.store %one, "y" : f32
}
func.func @results(%x: tensor<4xf32>) {
  // expected-error @below {{a result like each tensor that is an output}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (tensor<4xf32>) -> ()
  return
}

// -----

lw.kernel @k(output "y" : f32) {
  %s = lw.scalar "s" : f32
  lw.store %s, "y" : f32
}
func.func @scalars(%x: memref<4xf32>) {
  // expected-error @below {{cannot call a kernel with scalars}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf32>) -> ()
  return
}

// -----

func.func @layout(%x: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{takes dense tensors}}
  lw.call @k(%x) sizes [1, 1, 1, 4] strides [4] : (memref<4xf32, strided<[2]>>) -> ()
  return
}

// -----

// expected-error @below {{holds contents, which must fill that shape}}
lw.kernel @k(input "w" : f32 shape [2] holds "0x0000803F", output "y" : f32) {
}
