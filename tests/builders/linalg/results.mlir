// Ordinary linalg gives what upstream's own lowering gives.

// RUN: rm -rf %t && mkdir %t
// RUN: %{python} %S/Inputs/against_upstream.py %s %t %{runner} | FileCheck %s
// CHECK-COUNT-21: agrees:

#id1 = affine_map<(i) -> (i)>
#id2 = affine_map<(i, j) -> (i, j)>
#id3 = affine_map<(i, j, k) -> (i, j, k)>
#id4 = affine_map<(i, j, k, l) -> (i, j, k, l)>
#row = affine_map<(i, j) -> (i)>

func.func @rope_by_insertion(%x: tensor<4x16xf32>, %cos: tensor<4x16xf32>, %sin: tensor<4x16xf32>) -> tensor<4x16xf32> {
  %lo = tensor.extract_slice %x[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %hi = tensor.extract_slice %x[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %minus = arith.negf %hi : tensor<4x8xf32>
  %blank = tensor.empty() : tensor<4x16xf32>
  %left = tensor.insert_slice %minus into %blank[0, 0] [4, 8] [1, 1] : tensor<4x8xf32> into tensor<4x16xf32>
  %turned = tensor.insert_slice %lo into %left[0, 8] [4, 8] [1, 1] : tensor<4x8xf32> into tensor<4x16xf32>
  %a = arith.mulf %x, %cos : tensor<4x16xf32>
  %b = arith.mulf %turned, %sin : tensor<4x16xf32>
  %y = arith.addf %a, %b : tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// As Llama's own code has it: the two results are joined last.
func.func @rope_joined_last(%x: tensor<3x8xf32>, %cos: tensor<3x4xf32>, %sin: tensor<3x4xf32>) -> tensor<3x8xf32> {
  %a = tensor.extract_slice %x[0, 0] [3, 4] [1, 1] : tensor<3x8xf32> to tensor<3x4xf32>
  %b = tensor.extract_slice %x[0, 4] [3, 4] [1, 1] : tensor<3x8xf32> to tensor<3x4xf32>
  %ac = arith.mulf %a, %cos : tensor<3x4xf32>
  %bs = arith.mulf %b, %sin : tensor<3x4xf32>
  %as = arith.mulf %a, %sin : tensor<3x4xf32>
  %bc = arith.mulf %b, %cos : tensor<3x4xf32>
  %lo = arith.subf %ac, %bs : tensor<3x4xf32>
  %hi = arith.addf %as, %bc : tensor<3x4xf32>
  %y = tensor.concat dim(1) %lo, %hi : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// As GPT-J has it: stack, and then flatten.
func.func @rope_of_neighbours(%x: tensor<3x8xf32>, %sin: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %even = tensor.extract_slice %x[0, 0] [3, 4] [1, 2] : tensor<3x8xf32> to tensor<3x4xf32>
  %odd = tensor.extract_slice %x[0, 1] [3, 4] [1, 2] : tensor<3x8xf32> to tensor<3x4xf32>
  %minus = arith.negf %odd : tensor<3x4xf32>
  %first = tensor.expand_shape %minus [[0], [1, 2]] output_shape [3, 4, 1] : tensor<3x4xf32> into tensor<3x4x1xf32>
  %second = tensor.expand_shape %even [[0], [1, 2]] output_shape [3, 4, 1] : tensor<3x4xf32> into tensor<3x4x1xf32>
  %pairs = tensor.concat dim(2) %first, %second : (tensor<3x4x1xf32>, tensor<3x4x1xf32>) -> tensor<3x4x2xf32>
  %turned = tensor.collapse_shape %pairs [[0], [1, 2]] : tensor<3x4x2xf32> into tensor<3x8xf32>
  %y = math.fma %turned, %sin, %x : tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

func.func @strided_insertion(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %even = tensor.extract_slice %x[0, 0] [3, 4] [1, 2] : tensor<3x8xf32> to tensor<3x4xf32>
  %grown = math.exp %even : tensor<3x4xf32>
  %y = tensor.insert_slice %grown into %x[0, 1] [3, 4] [1, 2] : tensor<3x4xf32> into tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

func.func @rope_by_side(%x: tensor<4x2x8xf32>, %sin: tensor<4x8xf32>) -> tensor<4x2x8xf32> {
  %one = arith.constant 1 : index
  %blank = tensor.empty() : tensor<4x2x8xf32>
  %y = linalg.generic {indexing_maps = [#id3, affine_map<(t, s, p) -> (t, p)>, #id3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %sin : tensor<4x2x8xf32>, tensor<4x8xf32>) outs(%blank : tensor<4x2x8xf32>) {
  ^bb0(%own: f32, %s: f32, %unused: f32):
    %token = linalg.index 0 : index
    %side = linalg.index 1 : index
    %pair = linalg.index 2 : index
    %other = arith.subi %one, %side : index
    %partner = tensor.extract %x[%token, %other, %pair] : tensor<4x2x8xf32>
    %cross = arith.mulf %partner, %s : f32
    %upper = arith.cmpi eq, %side, %one : index
    %sum = arith.addf %own, %cross : f32
    %difference = arith.subf %own, %cross : f32
    %r = arith.select %upper, %sum, %difference : f32
    linalg.yield %r : f32
  } -> tensor<4x2x8xf32>
  return %y : tensor<4x2x8xf32>
}

func.func @rope_by_branch(%x: tensor<?x16xf32> {test.shape = [3, 16]}) -> tensor<?x16xf32> {
  %half = arith.constant 8 : index
  %y = linalg.generic {indexing_maps = [#id2, #id2], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<?x16xf32>) outs(%x : tensor<?x16xf32>) {
  ^bb0(%own: f32, %unused: f32):
    %token = linalg.index 0 : index
    %channel = linalg.index 1 : index
    %is_low = arith.cmpi ult, %channel, %half : index
    %turned = scf.if %is_low -> f32 {
      %up = affine.apply affine_map<(c) -> (c + 8)>(%channel)
      %partner = tensor.extract %x[%token, %up] : tensor<?x16xf32>
      %minus = arith.negf %partner : f32
      scf.yield %minus : f32
    } else {
      %down = arith.remui %channel, %half : index
      %partner = tensor.extract %x[%token, %down] : tensor<?x16xf32>
      scf.yield %partner : f32
    }
    %r = arith.mulf %own, %turned : f32
    linalg.yield %r : f32
  } -> tensor<?x16xf32>
  return %y : tensor<?x16xf32>
}

func.func @rope_by_bits(%x: tensor<3x16xf32>) -> tensor<3x16xf32> {
  %one = arith.constant 1 : index
  %blank = tensor.empty() : tensor<3x16xf32>
  %y = linalg.generic {indexing_maps = [#id2], iterator_types = ["parallel", "parallel"]} outs(%blank : tensor<3x16xf32>) {
  ^bb0(%unused: f32):
    %token = linalg.index 0 : index
    %channel = linalg.index 1 : index
    %other = arith.xori %channel, %one : index
    %partner = tensor.extract %x[%token, %other] : tensor<3x16xf32>
    %parity = arith.andi %channel, %one : index
    %whole = arith.index_cast %parity : index to i32
    %real = arith.sitofp %whole : i32 to f32
    %r = arith.addf %partner, %real : f32
    linalg.yield %r : f32
  } -> tensor<3x16xf32>
  return %y : tensor<3x16xf32>
}

func.func @table_for_heads(%x: tensor<?x3x?x8xf32> {test.shape = [2, 3, 5, 8]}, %cos: tensor<?x8xf32> {test.shape = [5, 8]}) -> tensor<?x3x?x8xf32> {
  %y = linalg.generic {indexing_maps = [#id4, affine_map<(b, h, t, c) -> (t, c)>, #id4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %cos : tensor<?x3x?x8xf32>, tensor<?x8xf32>) outs(%x : tensor<?x3x?x8xf32>) {
  ^bb0(%a: f32, %c: f32, %unused: f32):
    %r = arith.mulf %a, %c : f32
    linalg.yield %r : f32
  } -> tensor<?x3x?x8xf32>
  return %y : tensor<?x3x?x8xf32>
}

func.func @modulate(%x: tensor<?x?x12xf32> {test.shape = [3, 5, 12]}, %scale: tensor<?x1x12xf32> {test.shape = [3, 1, 12]}) -> tensor<?x?x12xf32> {
  %y = linalg.generic {indexing_maps = [#id3, affine_map<(b, t, c) -> (b, 0, c)>, #id3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %scale : tensor<?x?x12xf32>, tensor<?x1x12xf32>) outs(%x : tensor<?x?x12xf32>) {
  ^bb0(%a: f32, %s: f32, %unused: f32):
    %r = math.fma %a, %s, %a : f32
    linalg.yield %r : f32
  } -> tensor<?x?x12xf32>
  return %y : tensor<?x?x12xf32>
}

func.func @tiled_bias(%x: tensor<?x?x4x8xf32> {test.shape = [2, 3, 4, 8]}, %bias: tensor<?x4xf32> {test.shape = [2, 4]}) -> tensor<?x?x4x8xf32> {
  %y = linalg.generic {indexing_maps = [#id4, affine_map<(i, j, r, c) -> (i, r)>, #id4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %bias : tensor<?x?x4x8xf32>, tensor<?x4xf32>) outs(%x : tensor<?x?x4x8xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x?x4x8xf32>
  return %y : tensor<?x?x4x8xf32>
}

func.func @centre(%x: tensor<?x?xf32> {test.shape = [3, 37]}) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %lowest = arith.constant 0xFF800000 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %blank = tensor.empty(%rows) : tensor<?xf32>
  %start = linalg.fill ins(%lowest : f32) outs(%blank : tensor<?xf32>) -> tensor<?xf32>
  %top = linalg.reduce { arith.maxnumf } ins(%x : tensor<?x?xf32>) outs(%start : tensor<?xf32>) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#id2, #row, #id2], iterator_types = ["parallel", "parallel"]}
      ins(%x, %top : tensor<?x?xf32>, tensor<?xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%a: f32, %t: f32, %unused: f32):
    %r = arith.subf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @row_sums(%x: tensor<2x3x20xf32>, %start: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %squares = arith.mulf %x, %x : tensor<2x3x20xf32>
  %y = linalg.reduce { arith.addf } ins(%squares : tensor<2x3x20xf32>) outs(%start : tensor<2x3xf32>) dimensions = [2]
  return %y : tensor<2x3xf32>
}

func.func @scaled_with_its_scale(%x: tensor<3x8xf32>) -> (tensor<3xf32>, tensor<3x8xf32>) {
  %floor = arith.constant dense<1.5> : tensor<3xf32>
  %sizes = math.absf %x : tensor<3x8xf32>
  %top = linalg.reduce { arith.maximumf } ins(%sizes : tensor<3x8xf32>) outs(%floor : tensor<3xf32>) dimensions = [1]
  %blank = tensor.empty() : tensor<3x8xf32>
  %spread = linalg.broadcast ins(%top : tensor<3xf32>) outs(%blank : tensor<3x8xf32>) dimensions = [1]
  %y = arith.divf %x, %spread : tensor<3x8xf32>
  return %top, %y : tensor<3xf32>, tensor<3x8xf32>
}

func.func @groups(%x: tensor<3x12xf32>, %weight: tensor<12xf32>) -> tensor<3x12xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3x3xf32>
  %groups = tensor.expand_shape %x [[0], [1, 2]] output_shape [3, 3, 4] : tensor<3x12xf32> into tensor<3x3x4xf32>
  %sums = linalg.reduce { arith.addf } ins(%groups : tensor<3x3x4xf32>) outs(%zeros : tensor<3x3xf32>) dimensions = [2]
  %blank = tensor.empty() : tensor<3x3x4xf32>
  %spread = linalg.broadcast ins(%sums : tensor<3x3xf32>) outs(%blank : tensor<3x3x4xf32>) dimensions = [2]
  %flat = tensor.collapse_shape %spread [[0], [1, 2]] : tensor<3x3x4xf32> into tensor<3x12xf32>
  %y = linalg.generic {indexing_maps = [#id2, #id2, affine_map<(i, j) -> (j)>, #id2], iterator_types = ["parallel", "parallel"]}
      ins(%x, %flat, %weight : tensor<3x12xf32>, tensor<3x12xf32>, tensor<12xf32>) outs(%x : tensor<3x12xf32>) {
  ^bb0(%a: f32, %s: f32, %w: f32, %unused: f32):
    %r = math.fma %a, %w, %s : f32
    linalg.yield %r : f32
  } -> tensor<3x12xf32>
  return %y : tensor<3x12xf32>
}

func.func @constant_weights(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %weights = arith.constant dense<[1.0, -2.0, 3.0, 0.5]> : tensor<4xf32>
  %spread = linalg.broadcast ins(%weights : tensor<4xf32>) outs(%x : tensor<2x4xf32>) dimensions = [0]
  %y = arith.mulf %x, %spread : tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

func.func @calls_for_each_element(%x: tensor<9xf32>) -> tensor<9xf32> {
  %y = linalg.generic {indexing_maps = [#id1, #id1], iterator_types = ["parallel"]}
      ins(%x : tensor<9xf32>) outs(%x : tensor<9xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %r = func.call @snake(%a) : (f32) -> f32
    linalg.yield %r : f32
  } -> tensor<9xf32>
  return %y : tensor<9xf32>
}

func.func private @snake(%x: f32) -> f32 {
  %sine = math.sin %x : f32
  %y = math.fma %sine, %sine, %x : f32
  return %y : f32
}

func.func @narrow_rows(%x: tensor<3x5x7xf32>) -> tensor<3x5x7xf32> {
  %y = math.exp %x : tensor<3x5x7xf32>
  return %y : tensor<3x5x7xf32>
}

func.func @prelu(%x: tensor<?x?x?x?xf32> {test.shape = [2, 3, 5, 7]}, %slope: tensor<?xf32> {test.shape = [3]}) -> tensor<?x?x?x?xf32> {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#id4, affine_map<(n, c, h, w) -> (c)>, #id4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %slope : tensor<?x?x?x?xf32>, tensor<?xf32>) outs(%x : tensor<?x?x?x?xf32>) {
  ^bb0(%a: f32, %s: f32, %unused: f32):
    %is_low = arith.cmpf olt, %a, %zero : f32
    %scaled = arith.mulf %a, %s : f32
    %r = arith.select %is_low, %scaled, %a : f32
    linalg.yield %r : f32
  } -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

func.func @channels_last(%x: tensor<?x?x?x?xf32> {test.shape = [2, 5, 7, 3]}, %z: tensor<?x?x?x?xf32> {test.shape = [2, 3, 5, 7]}, %rows: tensor<?x?xf32> {test.shape = [2, 5]}) -> tensor<?x?x?x?xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(n, c, h, w) -> (n, h, w, c)>, #id4, affine_map<(n, c, h, w) -> (n, h)>, #id4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %z, %rows : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%z : tensor<?x?x?x?xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %unused: f32):
    %r = math.fma %a, %b, %c : f32
    linalg.yield %r : f32
  } -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

func.func @joined_after_a_broadcast(%x: tensor<?x?x4xf32> {test.shape = [3, 5, 4]}, %shift: tensor<?x4xf32> {test.shape = [3, 4]}, %z: tensor<?x4xf32> {test.shape = [15, 4]}) -> tensor<?x4xf32> {
  %spread = linalg.broadcast ins(%shift : tensor<?x4xf32>) outs(%x : tensor<?x?x4xf32>) dimensions = [1]
  %sum = arith.addf %x, %spread : tensor<?x?x4xf32>
  %rows = tensor.collapse_shape %sum [[0, 1], [2]] : tensor<?x?x4xf32> into tensor<?x4xf32>
  %y = arith.mulf %rows, %z : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

func.func @sums_of_planes(%x: tensor<?x?x?xf32> {test.shape = [3, 5, 4]}, %start: tensor<?xf32> {test.shape = [3]}) -> tensor<?xf32> {
  %rows = tensor.collapse_shape %x [[0], [1, 2]] : tensor<?x?x?xf32> into tensor<?x?xf32>
  %y = linalg.reduce { arith.addf } ins(%rows : tensor<?x?xf32>) outs(%start : tensor<?xf32>) dimensions = [1]
  return %y : tensor<?xf32>
}
