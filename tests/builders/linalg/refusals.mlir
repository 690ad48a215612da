// RUN: lanewise-opt %s --lw-import-linalg --split-input-file --verify-diagnostics

func.func @op(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %old: f32) {
    // expected-error @below {{'math.tan' op cannot be compiled in a kernel}}
    %0 = math.tan %a : f32
    linalg.yield %0 : f32
  }
  return %y : tensor<4xf32>
}

// -----

func.func @index(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.map outs(%x : tensor<4xi32>) (%old: i32) {
    // expected-error @below {{'linalg.index' op cannot be compiled}}
    %0 = linalg.index 0 : index
    %1 = arith.index_cast %0 : index to i32
    linalg.yield %1 : i32
  }
  return %y : tensor<4xi32>
}

// -----

func.func @reduction(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @below {{it has a reduction loop}}
  %y = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
    outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

func.func @transposed(%x: tensor<4x4xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{argument 0: it is transposed}}
  %t = linalg.transpose ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
    permutation = [1, 0]
  %y = linalg.reduce { arith.addf } ins(%t : tensor<4x4xf32>) outs(%start : tensor<4xf32>) dimensions = [1]
  return %y : tensor<4xf32>
}

// -----

func.func @outer_product(%v: tensor<4xf32>) -> tensor<4x4xf32> {
  %e = tensor.empty() : tensor<4x4xf32>
  %a = linalg.broadcast ins(%v : tensor<4xf32>) outs(%e : tensor<4x4xf32>) dimensions = [0]
  // expected-error @below {{is also read with another indexing}}
  %b = linalg.broadcast ins(%v : tensor<4xf32>) outs(%e : tensor<4x4xf32>) dimensions = [1]
  %y = arith.mulf %a, %b : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

// Each of these may take the rows apart in its own way.
func.func @joined_twice(%a: tensor<?x4xf32>, %x: tensor<?x?x4xf32>, %b: tensor<?x4xf32>, %z: tensor<?x?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.broadcast ins(%a : tensor<?x4xf32>) outs(%x : tensor<?x?x4xf32>) dimensions = [1]
  // expected-error @below {{a later reshape cuts across}}
  %1 = linalg.broadcast ins(%b : tensor<?x4xf32>) outs(%z : tensor<?x?x4xf32>) dimensions = [1]
  %2 = tensor.collapse_shape %0 [[0, 1], [2]] : tensor<?x?x4xf32> into tensor<?x4xf32>
  %3 = tensor.collapse_shape %1 [[0, 1], [2]] : tensor<?x?x4xf32> into tensor<?x4xf32>
  %y = arith.addf %2, %3 : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// -----

func.func @shifted(%x: memref<5xf32>, %y: memref<4xf32>) {
  // expected-error @below {{must be a loop or a constant}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%x : memref<5xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @racing_writes(%x: memref<4x4xf32>, %y: memref<4xf32>) {
  // expected-error @below {{must write each element of its output once}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<4x4xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @part_of_a_row(%x: tensor<8xf32>) -> tensor<3xf32> {
  // expected-error @below {{a slice must take whole rows}}
  %y = tensor.extract_slice %x[1] [3] [1] : tensor<8xf32> to tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

func.func @partial_write(%x: memref<8xf32>, %value: f32) {
  %part = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  // expected-error @below {{it must write the whole of an argument}}
  linalg.fill ins(%value : f32) outs(%part : memref<4xf32, strided<[1]>>)
  return
}

// -----

func.func @effect(%x: memref<4xf32>, %i: index, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<4xf32>)
  // expected-error @below {{'memref.store' op cannot be compiled}}
  memref.store %value, %x[%i] : memref<4xf32>
  return
}

// -----

func.func @branch(%x: tensor<4xf32>, %flag: i1) -> tensor<4xf32> {
  // expected-error @below {{'scf.if' op cannot be compiled}}
  %y = scf.if %flag -> tensor<4xf32> {
    %0 = math.exp %x : tensor<4xf32>
    scf.yield %0 : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

func.func @unwritten(%y: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  // expected-error @below {{an element that has not been written}}
  linalg.exp ins(%t : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @joined_rows(%x: tensor<4x4xf32>) -> tensor<8x4xf32> {
  // expected-error @below {{it must join the halves of each row}}
  %y = tensor.concat dim(0) %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}

// -----

func.func @gather(%x: tensor<4xf32>, %i: index) -> tensor<4xf32> {
  // expected-error @below {{it must read its own element}}
  %one = tensor.extract %x[%i] : tensor<4xf32>
  %y = tensor.splat %one : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @running_sum(%x: tensor<2x4xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{depends on the terms before it}}
  %y = linalg.reduce ins(%x : tensor<2x4xf32>) outs(%start : tensor<2xf32>) dimensions = [1]
    (%a: f32, %total: f32) {
      %term = arith.mulf %a, %total : f32
      %next = arith.addf %total, %term : f32
      linalg.yield %next : f32
    }
  return %y : tensor<2xf32>
}

// -----

func.func @recursive(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{it is recursive}}
  %y = call @recursive(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @through_fp8(%x: tensor<4xf32>) -> tensor<4xf32> {
  %narrow = arith.truncf %x : tensor<4xf32> to tensor<4xf8E5M2>
  // expected-error @below {{rounds to fp8 only as it stores}}
  %y = arith.extf %narrow : tensor<4xf8E5M2> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{rows must be contiguous}}
func.func @column_major(%x: memref<4x4xf32, strided<[1, 4]>>, %y: memref<4x4xf32>) {
  memref.copy %x, %y : memref<4x4xf32, strided<[1, 4]>> to memref<4x4xf32>
  return
}

// -----

// expected-error @below {{cannot compile elements of type 'f64'}}
func.func @doubles(%x: tensor<4xf64>) -> tensor<4xf64> {
  return %x : tensor<4xf64>
}

// -----

func.func @bytes(%x: tensor<4xf32>) -> tensor<4xi8> {
  // expected-error @below {{'arith.fptosi' op cannot be compiled for 'i8'}}
  %y = arith.fptosi %x : tensor<4xf32> to tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

func.func @rounding_mode(%x: tensor<4xf32>) -> tensor<4xbf16> {
  // expected-error @below {{to round to nearest even}}
  %y = arith.truncf %x toward_zero : tensor<4xf32> to tensor<4xbf16>
  return %y : tensor<4xbf16>
}

// -----

// expected-error @below {{outputs of different sizes}}
func.func @sizes(%a: memref<4xf32>, %b: memref<9xf32>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%a : memref<4xf32>)
  linalg.fill ins(%value : f32) outs(%b : memref<9xf32>)
  return
}

// -----

// expected-error @below {{from 1 to 2^40 elements}}
func.func @huge(%x: tensor<4294967296x4294967296xf32>) -> tensor<4294967296x4294967296xf32> {
  return %x : tensor<4294967296x4294967296xf32>
}

// -----

// expected-error @below {{a ranked, dense tensor or memref}}
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}
