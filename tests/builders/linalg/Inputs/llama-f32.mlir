#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map4 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map6 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @model(%arg0: tensor<2x3x8xf32>, %arg1: tensor<1x3x32xf32>, %arg2: tensor<1x3x32xf32>) -> tensor<2x3x8xf32> {
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_8_32_torch.float32> : tensor<8x32xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_32_8_torch.float32_1> : tensor<32x8xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_32_8_torch.float32> : tensor<32x8xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_128_torch.float32> : tensor<8x128xf32>
    %cst_7 = arith.constant 0.17677669529663689 : f64
    %cst_8 = arith.constant dense_resource<torch_tensor_64_8_torch.float32_1> : tensor<64x8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_64_8_torch.float32> : tensor<64x8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_128_8_torch.float32> : tensor<128x8xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_12 = arith.constant 9.9999999999999995E-7 : f64
    %cst_13 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %2 = tensor.empty() : tensor<2x3x1xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<2x3x8xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.addf %in, %out : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.divf %in, %cst_13 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.truncf %cst_12 : f64 to f32
      %80 = arith.addf %in, %79 : f32
      linalg.yield %80 : f32
    } -> tensor<2x3x1xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = math.rsqrt %in : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %7 : tensor<2x3x8xf32>, tensor<2x3x1xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %9 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_11, %8 : tensor<8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %10 = tensor.empty() : tensor<8x128xf32>
    %transposed = linalg.transpose ins(%cst_10 : tensor<128x8xf32>) outs(%10 : tensor<8x128xf32>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %9 [[0, 1], [2]] : tensor<2x3x8xf32> into tensor<6x8xf32>
    %11 = tensor.empty() : tensor<6x128xf32>
    %12 = linalg.fill ins(%cst : f32) outs(%11 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %13 = linalg.matmul ins(%collapsed, %transposed : tensor<6x8xf32>, tensor<8x128xf32>) outs(%12 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %expanded = tensor.expand_shape %13 [[0, 1], [2, 3]] output_shape [2, 3, 4, 32] : tensor<6x128xf32> into tensor<2x3x4x32xf32>
    %14 = tensor.empty() : tensor<2x4x3x32xf32>
    %transposed_14 = linalg.transpose ins(%expanded : tensor<2x3x4x32xf32>) outs(%14 : tensor<2x4x3x32xf32>) permutation = [0, 2, 1, 3] 
    %15 = tensor.empty() : tensor<8x64xf32>
    %transposed_15 = linalg.transpose ins(%cst_9 : tensor<64x8xf32>) outs(%15 : tensor<8x64xf32>) permutation = [1, 0] 
    %16 = tensor.empty() : tensor<6x64xf32>
    %17 = linalg.fill ins(%cst : f32) outs(%16 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %18 = linalg.matmul ins(%collapsed, %transposed_15 : tensor<6x8xf32>, tensor<8x64xf32>) outs(%17 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %expanded_16 = tensor.expand_shape %18 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xf32> into tensor<2x3x2x32xf32>
    %19 = tensor.empty() : tensor<2x2x3x32xf32>
    %transposed_17 = linalg.transpose ins(%expanded_16 : tensor<2x3x2x32xf32>) outs(%19 : tensor<2x2x3x32xf32>) permutation = [0, 2, 1, 3] 
    %transposed_18 = linalg.transpose ins(%cst_8 : tensor<64x8xf32>) outs(%15 : tensor<8x64xf32>) permutation = [1, 0] 
    %20 = linalg.matmul ins(%collapsed, %transposed_18 : tensor<6x8xf32>, tensor<8x64xf32>) outs(%17 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %expanded_19 = tensor.expand_shape %20 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xf32> into tensor<2x3x2x32xf32>
    %transposed_20 = linalg.transpose ins(%expanded_19 : tensor<2x3x2x32xf32>) outs(%19 : tensor<2x2x3x32xf32>) permutation = [0, 2, 1, 3] 
    %expanded_21 = tensor.expand_shape %arg1 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xf32> into tensor<1x1x3x32xf32>
    %expanded_22 = tensor.expand_shape %arg2 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xf32> into tensor<1x1x3x32xf32>
    %21 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_14, %expanded_21 : tensor<2x4x3x32xf32>, tensor<1x1x3x32xf32>) outs(%14 : tensor<2x4x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x32xf32>
    %extracted_slice = tensor.extract_slice %transposed_14[0, 0, 0, 0] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xf32> to tensor<2x4x3x16xf32>
    %extracted_slice_23 = tensor.extract_slice %transposed_14[0, 0, 0, 16] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xf32> to tensor<2x4x3x16xf32>
    %22 = tensor.empty() : tensor<2x4x3x16xf32>
    %23 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_23 : tensor<2x4x3x16xf32>) outs(%22 : tensor<2x4x3x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.negf %in : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x16xf32>
    %concat = tensor.concat dim(3) %23, %extracted_slice : (tensor<2x4x3x16xf32>, tensor<2x4x3x16xf32>) -> tensor<2x4x3x32xf32>
    %24 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat, %expanded_22 : tensor<2x4x3x32xf32>, tensor<1x1x3x32xf32>) outs(%14 : tensor<2x4x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x32xf32>
    %25 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21, %24 : tensor<2x4x3x32xf32>, tensor<2x4x3x32xf32>) outs(%14 : tensor<2x4x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.addf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x32xf32>
    %26 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_17, %expanded_21 : tensor<2x2x3x32xf32>, tensor<1x1x3x32xf32>) outs(%19 : tensor<2x2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x2x3x32xf32>
    %extracted_slice_24 = tensor.extract_slice %transposed_17[0, 0, 0, 0] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xf32> to tensor<2x2x3x16xf32>
    %extracted_slice_25 = tensor.extract_slice %transposed_17[0, 0, 0, 16] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xf32> to tensor<2x2x3x16xf32>
    %27 = tensor.empty() : tensor<2x2x3x16xf32>
    %28 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_25 : tensor<2x2x3x16xf32>) outs(%27 : tensor<2x2x3x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.negf %in : f32
      linalg.yield %79 : f32
    } -> tensor<2x2x3x16xf32>
    %concat_26 = tensor.concat dim(3) %28, %extracted_slice_24 : (tensor<2x2x3x16xf32>, tensor<2x2x3x16xf32>) -> tensor<2x2x3x32xf32>
    %29 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_26, %expanded_22 : tensor<2x2x3x32xf32>, tensor<1x1x3x32xf32>) outs(%19 : tensor<2x2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x2x3x32xf32>
    %30 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %29 : tensor<2x2x3x32xf32>, tensor<2x2x3x32xf32>) outs(%19 : tensor<2x2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.addf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x2x3x32xf32>
    %31 = tensor.empty() : tensor<2x2x2x3x32xf32>
    %32 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%30 : tensor<2x2x3x32xf32>) outs(%31 : tensor<2x2x2x3x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x2x3x32xf32>
    %collapsed_27 = tensor.collapse_shape %32 [[0], [1, 2], [3], [4]] : tensor<2x2x2x3x32xf32> into tensor<2x4x3x32xf32>
    %33 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%transposed_20 : tensor<2x2x3x32xf32>) outs(%31 : tensor<2x2x2x3x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x2x3x32xf32>
    %34 = tensor.empty() : tensor<2x4x32x3xf32>
    %transposed_28 = linalg.transpose ins(%collapsed_27 : tensor<2x4x3x32xf32>) outs(%34 : tensor<2x4x32x3xf32>) permutation = [0, 1, 3, 2] 
    %collapsed_29 = tensor.collapse_shape %25 [[0, 1], [2], [3]] : tensor<2x4x3x32xf32> into tensor<8x3x32xf32>
    %collapsed_30 = tensor.collapse_shape %transposed_28 [[0, 1], [2], [3]] : tensor<2x4x32x3xf32> into tensor<8x32x3xf32>
    %35 = tensor.empty() : tensor<8x3x3xf32>
    %36 = linalg.fill ins(%cst : f32) outs(%35 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %37 = linalg.batch_matmul ins(%collapsed_29, %collapsed_30 : tensor<8x3x32xf32>, tensor<8x32x3xf32>) outs(%36 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %expanded_31 = tensor.expand_shape %37 [[0, 1], [2], [3]] output_shape [2, 4, 3, 3] : tensor<8x3x3xf32> into tensor<2x4x3x3xf32>
    %38 = tensor.empty() : tensor<2x4x3x3xf32>
    %39 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_31 : tensor<2x4x3x3xf32>) outs(%38 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.truncf %cst_7 : f64 to f32
      %80 = arith.mulf %in, %79 : f32
      linalg.yield %80 : f32
    } -> tensor<2x4x3x3xf32>
    %40 = tensor.empty() : tensor<2x4x3xi64>
    %41 = linalg.fill ins(%c0_i64 : i64) outs(%40 : tensor<2x4x3xi64>) -> tensor<2x4x3xi64>
    %42 = tensor.empty() : tensor<2x4x3xf32>
    %43 = linalg.fill ins(%cst_0 : f32) outs(%42 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    %44:2 = linalg.generic {indexing_maps = [#map3, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%39 : tensor<2x4x3x3xf32>) outs(%43, %41 : tensor<2x4x3xf32>, tensor<2x4x3xi64>) {
    ^bb0(%in: f32, %out: f32, %out_48: i64):
      %79 = linalg.index 3 : index
      %80 = arith.index_cast %79 : index to i64
      %81 = arith.maximumf %in, %out : f32
      %82 = arith.cmpf ogt, %in, %out : f32
      %83 = arith.select %82, %80, %out_48 : i64
      linalg.yield %81, %83 : f32, i64
    } -> (tensor<2x4x3xf32>, tensor<2x4x3xi64>)
    %expanded_32 = tensor.expand_shape %44#0 [[0], [1], [2, 3]] output_shape [2, 4, 3, 1] : tensor<2x4x3xf32> into tensor<2x4x3x1xf32>
    %45 = linalg.generic {indexing_maps = [#map3, #map8, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%39, %expanded_32 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%38 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.subf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x3xf32>
    %46 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45 : tensor<2x4x3x3xf32>) outs(%38 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = math.exp %in : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x3xf32>
    %47 = tensor.empty() : tensor<2x4x3x1xf32>
    %48 = linalg.fill ins(%cst : f32) outs(%47 : tensor<2x4x3x1xf32>) -> tensor<2x4x3x1xf32>
    %49 = linalg.generic {indexing_maps = [#map3, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%46 : tensor<2x4x3x3xf32>) outs(%48 : tensor<2x4x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.addf %in, %out : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x1xf32>
    %50 = linalg.generic {indexing_maps = [#map3, #map8, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%46, %49 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%38 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.divf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x4x3x3xf32>
    %collapsed_33 = tensor.collapse_shape %50 [[0, 1], [2], [3]] : tensor<2x4x3x3xf32> into tensor<8x3x3xf32>
    %collapsed_34 = tensor.collapse_shape %33 [[0, 1, 2], [3], [4]] : tensor<2x2x2x3x32xf32> into tensor<8x3x32xf32>
    %51 = tensor.empty() : tensor<8x3x32xf32>
    %52 = linalg.fill ins(%cst : f32) outs(%51 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %53 = linalg.batch_matmul ins(%collapsed_33, %collapsed_34 : tensor<8x3x3xf32>, tensor<8x3x32xf32>) outs(%52 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %expanded_35 = tensor.expand_shape %53 [[0, 1], [2], [3]] output_shape [2, 4, 3, 32] : tensor<8x3x32xf32> into tensor<2x4x3x32xf32>
    %54 = tensor.empty() : tensor<2x3x4x32xf32>
    %transposed_36 = linalg.transpose ins(%expanded_35 : tensor<2x4x3x32xf32>) outs(%54 : tensor<2x3x4x32xf32>) permutation = [0, 2, 1, 3] 
    %55 = tensor.empty() : tensor<128x8xf32>
    %transposed_37 = linalg.transpose ins(%cst_6 : tensor<8x128xf32>) outs(%55 : tensor<128x8xf32>) permutation = [1, 0] 
    %collapsed_38 = tensor.collapse_shape %transposed_36 [[0, 1], [2, 3]] : tensor<2x3x4x32xf32> into tensor<6x128xf32>
    %56 = tensor.empty() : tensor<6x8xf32>
    %57 = linalg.fill ins(%cst : f32) outs(%56 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %58 = linalg.matmul ins(%collapsed_38, %transposed_37 : tensor<6x128xf32>, tensor<128x8xf32>) outs(%57 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_39 = tensor.expand_shape %58 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xf32> into tensor<2x3x8xf32>
    %59 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %expanded_39 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.addf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %60 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59 : tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %61 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%60 : tensor<2x3x8xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.addf %in, %out : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %62 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%61 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.divf %in, %cst_13 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %63 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%62 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.truncf %cst_12 : f64 to f32
      %80 = arith.addf %in, %79 : f32
      linalg.yield %80 : f32
    } -> tensor<2x3x1xf32>
    %64 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%63 : tensor<2x3x1xf32>) outs(%2 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = math.rsqrt %in : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x1xf32>
    %65 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %64 : tensor<2x3x8xf32>, tensor<2x3x1xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %66 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_5, %65 : tensor<8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    %67 = tensor.empty() : tensor<8x32xf32>
    %transposed_40 = linalg.transpose ins(%cst_4 : tensor<32x8xf32>) outs(%67 : tensor<8x32xf32>) permutation = [1, 0] 
    %collapsed_41 = tensor.collapse_shape %66 [[0, 1], [2]] : tensor<2x3x8xf32> into tensor<6x8xf32>
    %68 = tensor.empty() : tensor<6x32xf32>
    %69 = linalg.fill ins(%cst : f32) outs(%68 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %70 = linalg.matmul ins(%collapsed_41, %transposed_40 : tensor<6x8xf32>, tensor<8x32xf32>) outs(%69 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %expanded_42 = tensor.expand_shape %70 [[0, 1], [2]] output_shape [2, 3, 32] : tensor<6x32xf32> into tensor<2x3x32xf32>
    %71 = tensor.empty() : tensor<2x3x32xf32>
    %72 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_42 : tensor<2x3x32xf32>) outs(%71 : tensor<2x3x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %79 = arith.negf %in : f32
      %80 = math.exp %79 : f32
      %81 = arith.addf %80, %cst_1 : f32
      %82 = arith.divf %cst_1, %81 : f32
      linalg.yield %82 : f32
    } -> tensor<2x3x32xf32>
    %73 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_42, %72 : tensor<2x3x32xf32>, tensor<2x3x32xf32>) outs(%71 : tensor<2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x32xf32>
    %transposed_43 = linalg.transpose ins(%cst_3 : tensor<32x8xf32>) outs(%67 : tensor<8x32xf32>) permutation = [1, 0] 
    %74 = linalg.matmul ins(%collapsed_41, %transposed_43 : tensor<6x8xf32>, tensor<8x32xf32>) outs(%69 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %expanded_44 = tensor.expand_shape %74 [[0, 1], [2]] output_shape [2, 3, 32] : tensor<6x32xf32> into tensor<2x3x32xf32>
    %75 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%73, %expanded_44 : tensor<2x3x32xf32>, tensor<2x3x32xf32>) outs(%71 : tensor<2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.mulf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x32xf32>
    %76 = tensor.empty() : tensor<32x8xf32>
    %transposed_45 = linalg.transpose ins(%cst_2 : tensor<8x32xf32>) outs(%76 : tensor<32x8xf32>) permutation = [1, 0] 
    %collapsed_46 = tensor.collapse_shape %75 [[0, 1], [2]] : tensor<2x3x32xf32> into tensor<6x32xf32>
    %77 = linalg.matmul ins(%collapsed_46, %transposed_45 : tensor<6x32xf32>, tensor<32x8xf32>) outs(%57 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_47 = tensor.expand_shape %77 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xf32> into tensor<2x3x8xf32>
    %78 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %expanded_47 : tensor<2x3x8xf32>, tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %79 = arith.addf %in, %in_48 : f32
      linalg.yield %79 : f32
    } -> tensor<2x3x8xf32>
    return %78 : tensor<2x3x8xf32>
  }
  func.func @disagreements() -> i32 {
    %fixed0 = arith.constant dense<"0x851B90BF8A8093BFD64B80BE5D25DEBE1545593F8327313F6DCCA1BEC15F07C03801A53EF4B4A1BFFF30B33EBBC39D3E776FF53D936B9E3F8EF28E3F7C367DBEC223ADBF4614D9BF0410113F5D234B3F8B4D193F5B0DC7BFCAC6AEBE4E2FED3F6B0C403F2BE315BFEB8E31BEA4E13B3EC0D6B13F000DCB3F9C40723F33FB57BFC8131DBF6467013D2840FCBE70607E3ED01FE13ED637E63DF80A243F3CDFE13EB987D1BD9CDD4A3F534F94BE1712573D2FDA053F55571340B704BCBF9E18CBBF"> : tensor<2x3x8xf32>
    %in0 = tensor.cast %fixed0 : tensor<2x3x8xf32> to tensor<2x3x8xf32>
    %fixed1 = arith.constant dense<"0xF0D8C9BD3D0D78BFC0BF513EB281743F292DFFBECD2677BFF1D9963E1265A93E6E046ABFEC01483F5BF01A3F6548F63DACF3B1BEBE1DF8BEF487AE3ED4B838BFF0D8C9BD3D0D78BFC0BF513EB281743F292DFFBECD2677BFF1D9963E1265A93E6E046ABFEC01483F5BF01A3F6548F63DACF3B1BEBE1DF8BEF487AE3ED4B838BF39FE85BD6D215EBF07E87FBF13C659BFE3BF173E05886B3F54BE453F7BCFA5BE692802BF04CF323F0C40483FCEED4D3F72E765BF99A76C3F1FB17DBFD899DD3E39FE85BD6D215EBF07E87FBF13C659BFE3BF173E05886B3F54BE453F7BCFA5BE692802BF04CF323F0C40483FCEED4D3F72E765BF99A76C3F1FB17DBFD899DD3E39AF7A3F79B1503F09DD093F33FE7F3F3DC269BFF9434CBF730E4EBF78FB64BDC0B407BFD775AE3ECA3313BFD6AE46BEE8DDD73E5B910EBFEEE07F3FAB04FD3E39AF7A3F79B1503F09DD093F33FE7F3F3DC269BFF9434CBF730E4EBF78FB64BDC0B407BFD775AE3ECA3313BFD6AE46BEE8DDD73E5B910EBFEEE07F3FAB04FD3E"> : tensor<1x3x32xf32>
    %in1 = tensor.cast %fixed1 : tensor<1x3x32xf32> to tensor<1x3x32xf32>
    %fixed2 = arith.constant dense<"0xECC07E3FCF2E7D3E70927ABFD0B097BE93F05DBFBB7285BEEBA274BF4095713F5793CFBE5CCA1F3FFAC94B3F68247E3F490A70BF9FEE5FBFD1AA703F463D31BFECC07E3FCF2E7D3E70927ABFD0B097BE93F05DBFBB7285BEEBA274BF4095713F5793CFBE5CCA1F3FFAC94B3F68247E3F490A70BF9FEE5FBFD1AA703F463D31BF95737FBFE982FE3EE78CDD3C5E9306BF622C7DBFEA9BC8BE7A95223F3234723F4D715CBF0E3437BF7B7C1FBF481518BF4836E1BECD3FC33E463209BE98C7663F95737FBFE982FE3EE78CDD3C5E9306BF622C7DBFEA9BC8BE7A95223F3234723F4D715CBF0E3437BF7B7C1FBF481518BF4836E1BECD3FC33E463209BE98C7663F8B964F3E5F4414BF18B557BF6E02F33BD7BCD0BE614F1A3F0BE9173F83997F3F341259BF1AAE703F177251BF93227BBF682268BF9FA054BF0B3AFC3C7E8E5E3F8B964F3E5F4414BF18B557BF6E02F33BD7BCD0BE614F1A3F0BE9173F83997F3F341259BF1AAE703F177251BF93227BBF682268BF9FA054BF0B3AFC3C7E8E5E3F"> : tensor<1x3x32xf32>
    %in2 = tensor.cast %fixed2 : tensor<1x3x32xf32> to tensor<1x3x32xf32>
    %result = call @model(%in0, %in1, %in2) : (tensor<2x3x8xf32>, tensor<1x3x32xf32>, tensor<1x3x32xf32>) -> tensor<2x3x8xf32>
    %expected = arith.constant dense<"0x72FE69C0DCD10ABF1C9C1F3F0FD7A33F714C4940644A53BFE98F8F403C84C6BF42703CC0482849BF3480983F67362E4085DB1140D87994BF8920C340808523BDCD2D7EC0060B7ABFAE7C18402CCB1E407BC47440776FB2C0BF0B203FE479AC3F83E942BF80CCC83F223D763EE7B7A53FB9F5A740ECF7023F043E17BEC747D2C0E30D03BE216B87401A0667BFFC6A80BE0CDB89402AAABCBFDF79553F4B0F2440E94208C0D43B404077F2053F9CBC213F3E6DB640D405513F168C6DBF0EB48EC0"> : tensor<2x3x8xf32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %batch = arith.constant 2 : index
    %tokens = arith.constant 3 : index
    %hidden = arith.constant 8 : index
    %size = arith.constant 48 : index
    %none = arith.constant 0 : i32
    %limit = arith.constant 6.6e-05 : f32
    %count = scf.for %i = %c0 to %size step %c1 iter_args(%n = %none) -> i32 {
      %at:3 = affine.delinearize_index %i into (%batch, %tokens, %hidden)
        : index, index, index
      %ours = tensor.extract %result[%at#0, %at#1, %at#2] : tensor<2x3x8xf32>
      %theirs = tensor.extract %expected[%at#0, %at#1, %at#2] : tensor<2x3x8xf32>
      %difference = arith.subf %ours, %theirs : f32
      %distance = math.absf %difference : f32
      %is_off = arith.cmpf ugt, %distance, %limit : f32
      %one = arith.extui %is_off : i1 to i32
      %next = arith.addi %n, %one : i32
      scf.yield %next : i32
    }
    return %count : i32
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_32_torch.float32: "0x040000008A9E4DBF31C825BEFB5EB8BE68938DBE65F3223E19FBC1BD8C3BBABE9FB8133EFC94263F1172E1BEF872BABEBE5561BE7005AA3EAB7E323F8C1DDDBE7F8486BEC1ED803EB486C1BDF3ADD2BED608A43E04B410BC43F34CBF96E534BF262F62BD7D401EBF54546E3E04F621BF49B9C43C957C053E2EC9113F038B0ABF812704BFBFA5283F5FAF823E30DE8FBE33978B3D3300A4BE3BDD08BF72D879BFC62B70BDA9EFB13C252790BE6C3A82BF615362BF9B6913BECC0F923E7097553F0E60E3BE36036F3E0DB09ABE3746C23D391250BE31E48DBD09792CBDC443303FE22F5D3EC97CD7BE35D182BE446410BF35B631BF9A8E6EBBB0991BBF35F3D83E29E383BE1A44D8BEF393173FFAE94D3D3F1793BE2662EA3C342B613D5AB763BD4C3883BE27EAA03EB34D963C1B17D23E2D4E3E3D2039AA3E4ADB523FBB8EF3BE496C94BF89FF11BF38DCB63D7D85EE3C9F67043FDD9C92BD48AB38BE0A1A033F85DC18BF81BB1B3EE8EA6CBE8C135F3E81B6713E5EA7C93DA5072CBF0B4D933E9DD293BE03FB2DBFF1EF31BF9F12D3BE68DEA3BEAD8F1DBF5C919C3EBE070FBFBCCC48BFA6914ABFD43E19BF09D030BFA2E39FBE2548A13E68CFF93E8B1C54BF1B6FA5BE779C613F8715F23E72432FBEA903123C58B05FBEF5688CBF859F1ABE36CB8FBE7C29C0BE7D9C3EBFBDB20F3EE51109BF494E233C86B4823EC9E61DBFE6719E3D7255ADBBD37838BF6621E5BEB3F11EBF0289843F11B1AEBE94FD353F6AD61FBFE2B9D6BE4EDF6EBDDA0653BDBADC21BFC66F1F3FB10330BE6A4CF33C8B78763E01F64ABF15C09E3ED58962BEF4438C3F166E053E3207FBBE18420FBF3C7805BD8F84C6BED4F464BEFAE4F7BE0DD465BD2CC03DBFE4D9A93EAE7B923E121BC9BE0E871ABFA380323F29C2023ED25E173FCCCB3D3E2D750ABE393EE2BEC65CEF3E7425413D456D2E3E5ED25CBDB1DDAB3E9D0C1EBF32648EBCCBC7FD3EE6BC193F878B95BF0B47873F11659B3E36D0D8BED9F78BBE1ACC33BD96C60ABFAA7A9CBFFCF53B3E96477ABD9B20213C8D8DA23E95BC05BEC820BC3E2E2D59BD5D6EC53C389666BF9A62C0BE6E37CF3EED004FBF9C32B9BE1DB6D73EF5797FBF36262A3E8DB6BCBE3431C33EB54EA9BEEDA2AE3EC1C07B3EE00855BF8D8207BF97D397BE0AAFD83E3F0536BE06F2CA3CF4C35CBF83195C3F089F2A3E44E06F3DD6586BBEA2DDB0BDDF7D093D7512293F7B6A35BFFFA70EBF9139BFBEDFF7983F58D369BE9F0913BFE6D31FBE1EB8E63E52C194BFC3C710BDA2CC9EBECAAF45BC091A863E2E1303BF9618ED3EF80DE73ED9AD293FD94AF43EC1797FBF930449BE472AB13E243F253F4C30423FBC846C3FE87D9CBE724C52BE7A0BFBBEBED2033FAD094C3FD6DE123F6BF4F2BEF541BEBD1ACC9D3D2793E4BD1A1099BE00FA0A3F6A99FA3D",
      torch_tensor_32_8_torch.float32_1: "0x04000000D07C38BEBE74C03ECFC70D3CE426D93E48459DBE2923103FD43D3CBFA756AEBD053840BF4BA5123E1EC6E13D0BE38B3E4CF9943EE4EE3E3FAA35CD3D533B253F6813D93E86F44ABE895DA2BEF3D369BF0A4035BFD755993D1E992E3EA2D532BEC2B117BF1CC746BCD763403E34C6A23ED46B2F3FC78321BFD356B73E6FE50F3DD427C2BD43FADC3EF4C76E3E2750303F0CE8453EFB9BEFBEB9BC99BE9D8FB1BCFEE96D3F04B67BBECFD651BF7D7E07BE07B018BD0E7CDEBE5241EE3EAE8E9FBE308AB13E5320853F9DD5BD3DBAAE8CBFE68F1BBFB2B596BE16EABB3EE47ADFBE5E39F03D225940BEB5EA9A3F499A1A3D038B393F967F9FBEADD9543E412E3ABD3013383F6726E93D8924B3BE0552183FEFF886BF9B2CC4BDCB57C4BE7479883EBC2E5B3FF479DB3E650713BF5BAB03BF47C561BE756FD5BC660E073E9384EB3C08C6B23F15201DBF9B7E02BE204EA2BE7EDB5B3F38F9E8BE3CA4D03E4247963F6BB56CBFEF5EF13EA1A914BE31741DBFBBC1DF3E5D6C48BFA39E923F046AE2BDBD82A43D9937243FA45FBBBE6A669E3F7A2AC3BA099A2BBE9E052B3EDBC2623F19D0743FBC9984BF1ABA89BF69A982BDBAD88B3DCA35E0BD0C42D33DF6CE183F6E64123DA5DC5F3FDB4EEB3EFB8AF8BE92134B3F70E219BF4FB811BFEA17B53EE869FABD94CC20BEEC54E73DE0BAC73E8FB9393F044B1A3F3E62EABE3686863D9B0F87BE07B341BE52F2AC3EB59261BEC7F028BF6AAE73BE7EBA2DBEF6FB35BF25F4E63D5DC73DBFE289833F53FFB8BEF1E00C3F2028853C5D3BC7BE04573BBFBA9C7CBD246149BDF053943EE3313DBDBD77E6BD46474DBE5544C1BCD3A92FBF99D276BF9FCD0F3F8AB2B7BE28B281BF2E6B12BF617E08BDE0DF99BE1DB0183FF3F23BBED92FF4BE469CD8BE641EB23E7D180C3F360F82BE013571BE7EDB673F1F9F693D7A25833D2C90073F3CF216BE9F4F0D3F53C89DBF4F3F3DBF27286BBE6A085F3DEBABCBBEFECCB9BFA0008D3ED623133FFF79AEBD11037DBFA713563F400C093FFDECB83D9034353D9762713D308C17BE0A01A2BEBEEECA39EE5DE2BE38F1083FC28A44BF59480C3F57E7C2BE6D510A3E8B29E7BECF590E3F09D3FABE5DDE233F44B46FBEA8E60EBF71CA6ABE47DB393E7FA81CBFB8FE92BC66992D3F0F47623E94A5233F3B77283E47DF78BE4761A4BEF73E3C3FF9E89ABF33C0233EDF9DF0BE36C51DBFD0796ABF89B237BFEC4D18BF13B832BF30A801BF8C604EBD079ABD3E76508CBEE03A973EF3D9133F033683BF7F436CBF91A018BFCACDEE3DC5AABE3EAEFB4EBF367682BF1EA1463E12FC663D5C9037BA2B5BF23E6AE1D5BE32DD8F3F6214D43E16B5293F3A71E83EAFE4093F173534BF66228E3F9D690E3FAB80773E7A39223E725BD1BE19EA673FA33C0BBEFA2FF9BE6CB2703F0E6C35BD",
      torch_tensor_32_8_torch.float32: "0x040000006A2B4BBE4076A43D2AC3D0BD30EE3C3FE3173D3E4064D93EC980093F7173C83DB294AEBD19FED13E79780A3E309FC93E9766FF3E3F560EBC29A8843F3E7923BF9A00A23D356235BF862D77BFC8635FBF97A9C13E663310BFDB2C9B3E098A993DE3BE75BF148C1C3FB09A04BF42CE3F3FB25144BFEB1367BD84FABFBE91F79BBD4C0505BF0206043FB31D19BF45EDDE3B869D43BF748A853FE79A24BF7491063F84F302BF3E8A50BE55280CBFBD7CAD3EB4BE1B3F03EB663DEC045E3DF945193E95FA3DBE8EE11FBE53739BBFD63128BE2504EBBECAE5F23E06EFCDBE428989BE52C8293F1200203F1E78EABE2A90DEBE000EAABE9829B1BEC0692C3E3C2EB3BEBA701C3E320ECEBD2B364C3F31DBAC3E44CF8CBEF35C88BD09C384BCE027023EBCC216BE113469BF2CC244BFDE3A30BF5771193EB4B011BFD038543E9835AC3DA57C7ABDAC1709BE5A4EB2BE1C9F1EBECDE899BFBFD3523E801829BF1F17213F1C06053F8A1C9F3EE06BA0BF96FF213E7D5901BF8770F3BE4823CEBD409C7CBFE3D19E3D1F44E13D8D5417BF411E7F3DF39CC63ED4F114BF35C293BE632134BF7E17CC3EBD8845BF107060BE576C753E0BBFC1BEEE7C013F90C01C3E775E643F8E7B253DCB7A60BFB4DBDABD5871253F0BE091BE79175BBF3768383FF338363F91A2B13C5108203EF02EC53E4A1C1FBF4A5444BF7B7289BDE246613E9A343D3EE96D45BE016DB23E40D9A63DFA182EBE180B4BBD0A260CBF1C5CEBBE0B4AF23D4E05963D2FB968BFA36A69BFED59AD3C6ABB3B3EF847783F8D92203FFF16983E5EAF9ABE7788F9BD5126283F6AF72BBE66792EBE7B9F29BF111142BFF1045BBF6B222B3D1025793F3DEA9CBDEE1D383FC8D9573EC094CDBDE210703FCB10DA3D6549A73E6BF11F3EE0ACA3BE086179BEE00668BD131FB5BDA11A15BFECA48BBD1385BBBEDE0199BEF3A3FFBE8F533E3F032557BD63793EBF85DB953E2CB69C3E5B6F823E281C09BE733E3FBD6B59B6BE84C0463D0207C53EB575B33E91BA6E3EED2C0A3F29291BBE76E779BFC15E053F8F51CEBEE23FFFBE6451E83D5677F03E404B023F20062FBE4EF5143FFCE5863FF304A93E666D303E99A21D3F0F15AE3E5A6EBC3E3AA4A4BEF90C3E3F914B063F45F8F7BD44471EBFB172BF3C53FC88BFBCB7BABB569E243F3BF824BF267B973EFB8CA93D8309F6BE0C7E10BFCE288F3E67238DBE52B96E3F2AB210BEDAA9B13E1C971F3FC47939BE32A127BE3770AB3D9DBB34BFCBACE43EBB5F9B3E70B20FBFCB9EAE3ED987C3BD44A9DF3ECF21D93E19CAA6BD2971153FDD0582BE389F9B3EF4E3083E166C25BEEFDE8E3E9C4A57BF3BC5D83E4758313F7BEFA1BDC4AA03BE9B99A83DCC8FB0BE17A56EBE078722BED269073F4D4F4B3EC9CB213E33FD31BFA73F0BBF7C54B8BE9F702D3FD4BBA0BC",
      torch_tensor_8_torch.float32_1: "0x040000000E4D73BF6EBACABE41252A3E3C8F623FA7C40B3FFB430CBF2F41A33E390E24BE",
      torch_tensor_8_128_torch.float32: "0x04000000AC0FD7BEDE389E3D76E6FC3E08C4843E39DAA93E36901F3DF211E13DBC369FBE1367263F1173093EEB38A9BEFE44A03F1FDECB3E88D57CBDDD36D4BD8D9613BF5905EABF3DE207BF21523BBFE75AA8BE2794583E02191FBEEB4D1EBD6E61073FC6BE183FDBAE8EBED5E2353F1794993D77DD803D0E2B1E3FF1BF99BE8CC26BBE9C0037BF14E2233F25E5F8BECEBA833F7E240ABF89B314BF8B0489BE3275FC3D8A2E713F5FE4503EB8EF163EB088E63D44638FBE29684D3B63AF0ABFE8D8993EE05C153F48FCEE3E31C720BEA9E1EC3E53B742BD1948263FB240DB3E6437983EB1695A3D3BA99B3D9BBE973E096671BFC3E90BBD5C173C3F38D96ABEBF2842BE1BDD2ABFB820993F10A5013FEAA657BE62500CBF7C2AAC3E7B9485BE6CC6BABE1AE7D23E425C6B3F86904CBF518D1D3F29C64BBFBE81B7BD9FD5EEBEF3967ABD742F923D06CC813C138D943FCA79753DF9148C3FFE721E3F2B319C3ED460E2BD5DA1D73FF78548BDBADD0CBFF7C733BEA3AA9DBF48758FBD415AF43D32ABDDBE30D1C93E0BA265BFDD7C183FDA368FBEFCCB70BF0089F83D678A6E3EC20F8E3DC19EF7BECB7873BD243ACB3E320F08BFAD4AC53D1418CE3EA981C3BDC5F388BEE010333FE753EFBE11876FBE5DB53BBE8FE101BFC869CB3B31CE0CBFA26D11BE0D46643FC3EF6ABE78B267BE4CDEA43D152AC73E6FB2913EF2A2343F3D187BBDF38CD5BDE548A4BE766F063EF8E1B93ED0BF9BBEB17A51BE41402BBF838A423F9030FEBD5D25CF3EFF8401BF7E52F33E7B62773FB4AB8D3CE493AA3E75FAD53CF87F023F39E9313DC63F1FBE827E123FA9F6DBBDC87CF73E0A6F1EBFA04963BFBEBC2FBF92C063BF46D68BBD8015113E3177303E559F2FBEE7B827BEA18F423F2FD5773E248FAEBE842019BFF0240D3F118B16BF298818BFED1439BF211706BFF170BFBEB0923FBF623932BFDA5EE23CD098D53E00B34F3FE0481DBFF864293F9EDA99BD7EBDC9BE1E0BCC3EEC29E73D7930B0BEDB9E7EBEA08E54BE851E8BBC39A904BE311A86BFC503B4BD4517873B919E6E3EB25F223F10FECA3E625897BAC4F527BF7D4E01BF6C9D7F3F2F718A3EB1AD7FBEB2A2263EEC5E53BF927DA23DEDD68F3FCD2A513EBB94103F6B03173FB2D48B3EC80A06BFF10E26BEDC3263BF24AFF7BD772167BE8B24603EA16F8D3DFC938BBF4C9009BF4153483E7A8D793D210B2D3E4AF0233FBF414D3DDE97ECBE53C78CBD0907903E99F52DBE9FCF263CD75C56BE128F773FFCD23BBD6AF131BFCE04923C89D2C7BDF1570EBF777588BC4A1D343F7C3596BEECC22E3FA7C6FE3EBABCE13E590895BDCB5F973F214C22BD27E2A1BF1EFAA83DB8655C3F8F5FC1BEE405EC3CC2B0FC3DE4B1DEBD30504A3F763A453F81087A3EBC80BD3E5E0F9BBEB33B583B020549BF769B8FBE6F84D03E88CC50BF901266BE71E3783EAB6DDABECC4270BF6E6F9B3B5D44ACBEF8DA973E41CD673EE49E97BD867E153F6C3047BE8ACA09BEEC384D3E0D199FBEE854A7BEB2A9D4BD84463C3F3B68653E45C4883EAFFAAB3E2F42613E9C25A7BD34A823BF8BC7553FE9C5863C9ACDAC3E0D365D3D2E7E54BFF1361EBF31E01D3F40CE0A3FB8E1D0BEF53ED5BE19631EBEB8FDB23EF6E3D13E2AC2C7BCEE792B3F38C9D5BEA47E95BEBCBC4B3D15E87DBE379A24BF9BF0273ED0F69D3EB6A428BDFF4070BD76B4ECBE518E24BF2647923FCAF0123FEF1461BEED75213EED7890BDAD36E53C76F473BE5B46583F003C823EC161F7BE333EB4BD198DAE3F59300EBE8F9803BD5D97043F53E97C3F0093BF3E5B6E29BF337160BD2766603ED184FFBEAA26B5BD3B2A2B3E556A4D3E5795543FA0B823BD131FB93E3164F63DC0EB993EF26FF03E3C33DBBE6387C8BE02C1353FA323983D450A993FF15417BF30D6B2BE67A19CBE38A270BEA1934F3FCA8706BFFCAB6EBF58D5B23FE6AC39BE7F70DABD17E0E6BEB628923EE3DC31BF5BFFCEBE71FBDCBEA605703DCD8E15BF0B7A00BE20E570BECB26C93DDD79B1BFBC4C3EBE8B2B21BFA306C13E845BECBE2C6EDA3EAADE8FBEDC06473F01632A3D7039DA3E34CF403E1CA7D83D4ADEC63E6CAC86BE5BCD9ABB4C2986BFAF224EBE3047233FC5837F3EAB4C38BF3F7D9F3EEA0F3CBFFA4E853EAD829BBDEDE8E5BE2CD2B5BEC06C603EBDB20D3FC572033F8F2B06BEB5B908BF3B1714BEC533133FC274593E1E9B59BE136BEE3EE28420BF369289BF5B84B3BF419A3ABF4461413E221C143FCBFF0B3FAF255E3E39799BBD22EA61BF6632043F367098BC18C0BE3D3B5004BF3C0E0A3E60A10DBFA457C6BEB845EABE5417543D187084BD0D5CEC3C844B84BE0FF09A3E0112E93EDD60D8BB41CF48BF64679F3F8D25C83EBB5D0FBF4D8653BD3F7EADBEF1FE453E06FEEA3EE736123F09751FBEC96B7EBF3048A93EE7A4F3BDD263953DB19111BF7F182EBFE4B59B3DC1AD363FF76AC13EA281AFBEC58F9B3EAABFBE3E1F9E98BEF4B5E3BD2FE2BCBEA2925ABD76E4923EEF1826BF87DE163F2F456EBFE469FABE578800BF224A01BFEA7AB13E86DA9D3E1D5F8F3F830210BF708628BFCF390ABF4F5321BEA12CD0BEC2AFFA3E60CD94BE4BEFDFBE3D56B83EE675883E57B06E3D22321B3DF8A5D73ECBCFF6BE47B2D63EDA45753ED268873E592D33BE85B60A3F42CD13BF356E2A3E14D18E3DF4A1683A5698A9BD36FE193F564C853EE2643DBFF2573ABF5F05EE3E963A113F64C80C3F6D2937BE1697DA3DB01952BB047B073EB21D0EBFEAD077BE78E2AD3E99CCB4BE4E7AE73ED09CBE3CDAE22C3FB89476BE5C94C03D2AFD59BEFA6D2D3DB37AE2BDC35CFBBE0C5668BBC31D0F3E84DEFEBE211CAA3DDF41DFBEBDA587BE31B1D63D7E5C873E2489E53C49910CBFED45153FCA3B4D3EDE080B3F4F7F70BE8ACF00BD9CBE903DF346243E166B843CCC17F83EA63A35BEA127113E25FAC03EF633D43ED48A85BE616CC43EF2AC60BF890886BD617893BDA25FE13DF268CD3D64BC2D3CC3FF05BF713491BD641EEA3E7981363EEF4EB8BE8FA8C3BEFB1D093DCF2CC73E65048A3E0E96E33E1F7F043E663115BF4FC9783E161B3FBE3FCF36BE089715BCD29D8C3FD17A2ABFF07A1E3D8805033E962D9ABD81BD223EAD2BAC3E9996CEBE7CD639BECBA8093F5518833E5E139A3E00EF1DBD645580BF174F65BE158ADBBCFB0B513E6A3900BFEF67AE3D4790CB3D964795BF2EDF1ABECF41963E04C87E3E490F483F97F2923EDFAE50BF6D8F513F497B5DBA3490133EA60C29BF435F4DBF78BC853CA6A58C3D6E61A63E69A3AA3EC891073F1D73F3BD00E5DABE1B005BBF17492B3F458EE43ED927D63EF951F23E2E2B783E7816B2BE9E03913F602687BE6A803ABE2D4EB73FE78F293F42820BBF13647F3FF86277BE20AF41BE6C33DCBE557A963D4772A2BEAEC0243E95528ABE3C1699BE1EA102BF1DF70CBFBACF03BF872F8ABEBFCEB8BDD5B0A2BE6B79F83D530A4DBF58ABCFBE23CD74BC844E573E567E79BF4EC9D5BE6A4F3C3E722CB5BDD71C67BE6C9AC1BD402120BF2FD9793FFDE8843F3A9B7E3F5CCAE4BE4EEDE33E0EF9893FE989C6BE5FBEE03D4507FC3EE46FC23C96EFA93D0B1D1D3FDF20F0BCB8B1B03D6ECB8E3ECA36B43E8D8EC93EFD5B843EF618CB3E1A95103F50E84E3F8A9CF0BD1FC9923DD2C120BF00D26FBDE98CF03E2955D23EF2451EBFECD0BA3C5C5395BEDF94F83CA335E23EB67234BEF560A4BDE4D33BBE74052F3FB47E633E260E7ABE89885CBD9C9319BE9E7823BF2FFD7BBDD0F9F83D3A3F7F3EE7B5CFBD013518BECED739BEDDDDE03D68C7373FA6EC13BF5B6533BEFEF65FBEB4E765BF86B203BEA4E6493E7511983EF11371BE738FB73EA21592BF80E8A3BE5094CEBE380608BF526FF73C2CC768BED99095BE37C9E63E4CA7603E4E2B9B3EB9D4ACBE25FC663EBBB7CC3E193AA23E40D1DC3E1AEF483F3297B0BEE574283EDE9AD43E31C8B8BEACFC0ABF1DA4623EF7A0643EF486B43D39FF183FFED9DBBE9E2C78BFD03C03BF81132BBF2F21BD3EEEBB323E0020A63E8E12873DEA48EABD2A46B93D0F7E23BFAD00F93EDC16A03E1655DDBEFC990D3F95FB2C3E56E9CC3DC39372BE4F83B4BEE4BD653EFE8DD1BE24D1AE3E3CD28DBE385C013F9454153FBD6151BF3F4242BF6CE95CBD8B5C393F913104BD83C0813FCB9C10BF24BDCBBE984E3F3F73085BBB907DBE3C02C28CBE6485513DF68129BFF7EF1CBE55BE913E4F8874BEDC5719BF3BB3873E12B35ABE8ED248BFA85C393F355C73BD420F9E3E435CB93DB3C7AABEAEFFAABECDE52FBFF349F83EC1E0553F4B8B46BD44C3113F84A655BF3F8832BE0001BDBE99C0D7BC850504BF85ACF73D22A386BF0E16893EE80A923FA0288F3E9753253FB3E8163FB4215EBEAF8A1B3EBF9A003F9C610A3E0707A83EE2ED423E82EE0A3EB1C14CBE31E7183D3742C3BD5A94183DF0D78ABF9069B1BE3E0A6ABE0B74E63E0AA39DBD79FB81BE1B0C3BBEC042FABE17E0A6BD8486333EF8D3F1BE9C5EDBBEC94EB03E2CB1553FC6797A3D896A6ABF2D450DBFE3294A3C18A6C53DD3BFD7BEFB9474BE0FB44E3F6784BE3EEE45C63E7A6F6F3EF1FB2F3E13BFA53E1305373EEB02F93D008552BE93DF613F91401CBF3D95FDBEA2809FBE259385BEAACE363F5A21F9BE7E5246BD822C86BEA476AABEAA1210BFC48FF4BE4BBB1EBE6908D03BBCEDC33E42883DBCCD9B80BE4C1ECE3EB9F579BF862827BE87DB2B3EF62B2ABEDE64EA3E536E82BE3A11923EAD0B5BBE143CA6BDE715B9BED0968EBB0B35CA3EEFFC903F51658ABE015B233F104AD63E919F123FC24C803ECA74603FA68CA2BF69B83C3ED4B1B03E1A687E3F06D5623E6BB102BF7C0741BF6950553C8ED994BE82FA1C3F6EE4FF3E2214DBBBB22298BD9D0594BDAC61D6BECC02E33E33BE85BEC9A2173FBB1FEB3E1788CA3E1447193F1F967E3FFDBF003F58F0A93F7DB79CBEBA0C3BBED46C103EE0297FBF1E2FCDBEE87245BDFDA84B3FA22BBDBECAA9213F366A48BE301277BF1B2D2FBED340BDBD5D6E5BBF00A5063EB97E1BBFB9A6733E34B62F3F401A96BD474B353E335F24BD0DF1CB3E17F6C43CD04F0EBF4787593F38E73ABF220DC63E9BF8ECBE20EE713EFC3D93BF76DAB73E3704C0BE05D195BE6208A7BE1C2489BD260B553EAC3578BD32A00ABF9FA44EBF0AFE8E3F650756BFE115CA3BDB3D4FBE37CE833FDD65983EFDBB99BE9ACD71BFC185AA3D908A1A3FA4A6CA3E90A3E23D45C1343E027F4E3EBCBD403DEAA5033F6E8EF3BD967FE1BE48D5813FB86AF43E48D13DBE20A62C3F27826B3F7BDE8ABEA1ABD0BE3DA191BE04C504BE7D9D1BBD3DD518BEF50B08BE37D3CC3EADB6B53E3072E33EEF9EF4BEC288073E779143BE8BC886BF20C782BF870CA0BF33D0813EBFDA51BF4AFE15BDF283DBBEBE65933E00859B3EBED388BEA55D96BF79835C3F9B15EB3EADF89A3E65DCE53EC76D4C3E066A5E3E98DC8EBE434D82BEB7A7D93E5F041C3E0CA7E9BBF2B8FA3EA8FD763EFBF798BE67977CBD6904013E1365BBBEED62003E42B8DDBD83E857BF3C18043E8FB6BBBC21D96CBE7A63FCBE7917753D2B9D60BE21A7D53EE19F253F38FF873F86CC023EC03610BFCB4256BE2C0583BECD2B6FBFA1BE9ABE0294333F326CFBBEE38C3BBF9BB4BD3EDE22E43DEBFF76BF4C94CCBD44948A3EFE83453E2668F7BEAEF532BFF15A193E5AD69ABEF8D79BBF0F5738BE9D82933CF3C1593D",
      torch_tensor_64_8_torch.float32_1: "0x04000000F2BF813F67A3FFBE27FC0AC026B822BF60E5133F216532BFC70B29BDD05491BE01E00EBF0FAEA9BE67A0D4BE119EC13E2945EC3EF63896BEAD3F06BE7DF439BF2A2679BFA3A58FBE9F62973FFD2985BEC412A53C804286BCE0B0953E2B55AC3E314D453F021B3BBE4D40CB3D31F3D73E0A2AEFBE68B4C03ED2E991BD7759183F4F0003BD2C113EBFDFC8ACBE8CEDE73EA4204ABF554C43BEC01A2B3FDA63E63E0F03B03E67C415BFDE648DBFA59A283F25F8A33EDE8E52BE70D389BD4C78A13E7A1A903F998AF3BE0C2FC53EE2D1283E48F4063D665AAE3E18F40C3FEE09553E75B6C6BEA3638B3EF0BB11BFD735BB3D1B3731BE39471E3E43BDB53D94AB23BF074E873E7C0EA23E5CD570BEF7E7E9BEC14435BB4B4C2FBE94533ABEEDAEEA3E128F233E3F5A263EE830793E5357013ED85953BF5DAB50BF64AB39BEA550D8BEA4E1D83EE695223E1D0EB53FC55306BF56F461BF3ECFBF3E8E44ECBE62F530BE1A0DACBEBC2F073FEA0B533EA241A7BE99B4BE3EFE5882BD30D84D3F82E4603F19267DBE2C7D08BE4FD7DCBDE8EB25BF791EC03E7849283FFDA31CBD8451473F52C81B3F2A3540BEDBB53FBE97572ABF9B45143F4CFD1E3EE909063F6563C53E689F693C06A1DE3E326585BD55F1D13EE550BEBE684CE53DE04D8BBE1F1C503F39A73DBEFC7CC4BD8E570ABFF01A02BF65C79ABC2FD7953EAFC7C9BE27EBB3BE8ADAE2BE2FCBA33D86742B3E40E7853ED7CC46BE1F2FCC3E72F608BF5CDB433E7163BEBBA2E7113F802585BC9F13813F0BA0DCBDED2C643D4D8982BEDE88ADBE5E828B3E5993153E0066BB3E1FA8DBBE444614BF2A198A3F347A55BE60BB35BF13072F3EA323F83E9C7DE13E8BBDC2BEE095B0BEEBA39DBD81AFD5BE14DD563EE03DB5BECD2821BF083DC93EACF1A0BECB58FD3EFBE59F3E616F0C3FE1BA333F02D06C3ED09114BD8F142A3CA7DB133F8EF4ED3BFE79DABB3EAF8BBE59EB9F3E4002723E794ABCBD9A68613FC5BE273FC74409BEF00C99BE886277BFA44ECB3E8262973D647734BED3E983BC84A43EBE91AD1ABDEE0CB33E5071A8BE0094DBBE58473B3FF6070CBECD588B3E666140BFCD9AA93CF02D19BE0C5318BFFF65603EB3F29C3EB8AC24BE6FDE4DBFC31F0EBFC34A49BE505676BE85FA40BFD97A52BFC3F56ABE8601173FF338F7BEC2E45CBE99BD363F26062C3E04E272BD4931813FCC86C4BE56E917BD4AF5903D6C5AEE3E715091BEE659C93EE73910BF202908BFB4396E3D1004ECBEA61D83BF235C09BFDF6630BEF1279ABEAEBD87BD439BF0BE4EB9B0BEC09A523E83322E3FBA3A10BED6C4363DCC79403E6740D13DF38844BE03D310BE1A4508BECB81F7BE8820933EFA65D7BE81D5E13EA90406BFCCDF793FA5870BBF180103BF9691183CB2E5243FEEECB7BD0F50B43E0C7613BD783F6BBD888446BD1C5EAF3FB834873E88452ABE8603ABBEE4DF93BE4D6C513DD3E449BEDEBF06BF39E717BE0FF43E3EC195853F3E932FBF97EC923E2A89D13CE1D0B23E13954BBD8242A3BD07C223BEECBF4F3FD7464D3F014C3EBE5DDE7CBE8D18B8BECC673BBF784FB53C21BACE3E2118B9BE4CD6283E1F7DBBBEF7DFA23F385F0D3FB495373F30B5F03D7F0708BF07990BBE926F803FDF256B3E739201BF7F45D03E9E5C3EBF0D62C0BD70570DBD7D57DABE123D41BBF919DF3D6C99F4BC7DA3EBBD28BDE53E41A98DBDC81D43BF0639AC3FFAFA55BF6252EB3E11970ABF4F6C5DBE86B32E3E2C4382BEA5026C3F97A9C0BDFB8B9CBE797C69BF50A2E3BD19F7423E998EDBBE4C220ABECE85743D60D693BEA21BA33DA9013EBC9C09513F0E6098BE7338C7BAA3E50F3E0005703D3D25D33EB0402A3ED89EF1BBA46721BE1BF38C3E947716BF5993D13E7A41323EAC3D083F70B4C3BEA0A301BFEA33A7BEC8444C3F05FD8EBE6A9A46BF90DD46BFD045A8BE59C16BBEC3ADE1BC9978D63E8B9ADABFE381753FB0AE483E679BC43DEF44FCBE776081BD206CA83DD45DF03DF79C0F3DA9FAA9BE17B583BFD67B0F3E5504C03EF94BA5BED5CC96BE1E740DBE4367DB3EEC3EC3BEECF4A3BEF94C183FE00CE1BDD9F76ABE5AA79DBD5F97613F7CF6C3BE402D363E3AC44BBF0857AE3E5C1EB63E956AE0BD3E150F3F7E3138BF3CDB3A3EF1FCF3BEEA4B90BE27FE85BD538EFCBEBB14683E330692BE990E293D9E1313BF31ED203FD695DABEA44E093FEE3393BFFD46473DBDAC0BBDA44EDDBECBCCB2BECDCF483E87B2913D4E91353E4B6A743E78E7CE3D7AB313BF61C4423EF11BF9BEA289B53E340DDBBE506929BF61E928BEA4B8623E9D89AEBD940433BD1711F93EA691293F4769423FD287D03E5708873EF3F8C23EA916353F558E503EE9D60EBD4A9FB73E1144CD3E97F9E3BE1C3BB6BE5F12183F6051983DD5BB0B3E5917DFBE0918A4BE99F2E3BE457CAFBC264A433EF603E7BE6ECEA83E29FE2F3FFBC0D5BEC59E883FCD828FBEE6DEE3BE470AFABD9F00B5BE2E304DBFF5CAE6BE0133F13CFFC366BE4A0942BF1444D4BDB20565BFED2610BFC4C22DBFC57FD73D25A667BEB8F4E13EEC62F43E918E1FBFDF7887BFE8AF253F112DF83DDDC5C53D1DF5603FB8AD9A3E87C716BF7A22E23EFC644A3F2CF5103F27389BBEB30C053FB12EE7BE3AD8C1BEACB0583D82A54ABE8F61B4BE3E7AC9BCBF6BD9BD862CF9BED8668B3C2B20243FCC76943EC1BD38BE3AF7213E7B31CB3D3D867EBE21093DBEF6E9543F6FA5BA3EEB2288BEBD1D16BE3855443E44CC4ABDCE80DABECE02433D6D0323BFF1E582BD006154BDBB7CFD3E0CDE873E70D622BF5508C53E63EB82BE23021FBF7F2546BEE5817DBF63EB79BE090A0A3FB0C1D23E90B727BE3C27063F2A1A46BF",
      torch_tensor_64_8_torch.float32: "0x04000000B290BE3F074C4B3DB7C484BE4C27C23E477342BF927C22BE8D90513FB0B6CE3EC6506E3FC597ECBE6FBC803FD203C7BE33C4AFBE3305083F77BBC7BDBE086ABD91ACAA3E31F79F3BFF01123F937589BEF36518BE8824C93BD2DBECBD7363E73CED0827BEC1E94CBF605DDFBEB2CB3FBE1159203F6C0837BECD531CBFE3A23BBE3379F03E549D663F7898A13E95E139BD8F94F93D06DE803EDABC9C3E9BB8CA3BE8866F3E08F6C0BF4B6C863CF63A243E65B632BFC24A9A3FCE87143FC353F03EB1FF46BF361DFABC5623A23E8B0EB8BE3B379F3E9FD426BF7AAB1BBF5FCB023F5B82843EE9EBD1BEA010C2BE887EA9BE98FE4CBF5DD47C3FD75EC23D6DA6973E342D49BF947FBB3E932E06BF508D403D0DCE1F3F252D273FFDCA05BE7BDE563EBCD5F5BDE5AF8EBDD093AABCF5AA68BD37C723BDEB24A9BEF50D64BF94BBE6BEB0ED9DBFC17B07BF25F487BF7A16C3BE6EE77CBED1604C3F09D028BE27EF893D5D7357BE49830FBE3E722EBE1FAA2E3ECFF5C4BE0388AEBDBF0A943E281CD9BE4E15FFBE3B2D773E1A2F24BF06E046BDBB6CD23DF2DAD0BEEB99F0BE7D9C13BEDB35FA3ED86363BF173662BF9AE00B3FF2A8FBBED7CBF1BDD19070BD0170C5BE7A199ABECCBCB03D479FB13CC1FA36BE9EBAA5BD03198A3E0749163F76B76E3FAFAF3BBE559509BF581F84BFC2246ABFDB665EBF2B9AE93E9767703E9D95DA3CEE30853F4125B53E0FAF5C3E6AEB07BE0AE9BABE98189BBE9A8FD8BE8A06D73EC1362F3E0665843C5178CDBD275F213FAF32B5BE51ED2ABFF3BB68BEB4F4743FBADE013E36FF033E8B3C4F3FE61503BFF74A403F263875BFAC8EB9BDCDF7023FCC6F1FBFB61F8F3E7F5F49BFC1FED13E397F26BF3968513E55DD48BF29D90CBF7B2B00BF9185013F1B4D283F134BC93BE78F0B3FE8A9E1BD46D41B3E18ED453E65B2E5BE8987363DD307D7BEABE1EDBC6F04BCBC40C1FB3E337E4A3E78ED08BF719B983E51AD7A3E8D91673E1EA6C73E3373E1BE1CED00BF4C0F95BD2AC78B3D2F1EA53F168B74BEF625823E751DCCBEF46286BF8491143E0304963DBF5BD2BEEC53B2BE3A57B63C03947A3F00D5743EE7821EBFEA5583BF4530B83D0180ABBE3F3FF9BCCDE1DA3E545B2DBFAEB5B5BEE963043E7197B83E2C9E62BE5EE3113F0FE8BF3D6043B73DABA0023E749C00BE3C8440BFEABA603EDCFBD63EECF3B53E4C7C5EBFD78793BEB1CA32BE885E703F305818BFC03BD5BD5BCE873E4C7034BF11D4293F0EEAD13E7733BF3EA7C35EBAE373E13E8C52083E1FF0003F9EAF29BEAC3A6ABE1973E53E861ECCBF5AE2D43E207F34BE0546673E83FA803FD0AD583E2C736A3DDF441EBD0CAEE6BE1B076B3E1B681F3EAF71B23E2EE7253F9069AABE530D61BE4903AE3F65A31CBF4A0F8EBEDBDB4E3E8CE5923EEED6B63D57C864BE109A83BF3114953EF96C07BFDBB0A0BEAB6782BF3A522F3FDEF93B3F4B23B8BEBE3F77BEB057FBBDCE0074BD96315CBFD278733E603F06BF3A44A93CF81D0F3F3618683D9AE9113FAC02DA3EFBC95A3ECA7E7CBE3E2D363F366D283F4AAB883F3E20AFBD4CEDC93E6B7B7FBE828901BD16E61ABDDDDEB73DE1B7473F66A9CD3E6360CFBEC9E8E5BE8B67CCBEBFD7B1BEC804CA3EE176163F63FFA33E9248923EF01A05BF2493803FCB3156BF4BA02A3EBFDCCEBD3ED6BC3E4FE32EBE9EC0EFBE9A90DA3DD9DA1A3F30D54D3EB78A463F0508443D25464D3E86CFA13E01707F3E1A7DFEBDB455AD3EE6E8FD3EBD9D7FBEB12F7EBF08C29ABEC95516BE125ED83D9698E33EEA6F54BE1E8430BF7187EE3E6D5DB0BD7C095B3EBFC2F5BE33AB5CBED14E473E354D033F1E3A8ABF3C2C92BD4FC90DBF562759BF971E32BF5E8A623E6AE9BFBDE723BF3EA54659B97376103F7D0D363F410EB73DB2E8213FAE8AC0BEEAE3023F1EE3873FEED12E3FAC49BFBE9FA907BFC3FB7C3F0A4BADBE8BECCA3E5C65DD3EE8662C3FDDA0613E3B7454BDEF09073FB03AC63E25CCAB3E1D18F03E7EDD5D3EDE62943E02CCC3BCC1F7AABE4B83F93B55E47A3ECDE1433F53BB12BECECBDDBE5F3BA03E1DEE36BF438C54BD5D9525BFF5FB233E6B4087BF1705153D6C243EBF7B012BBF22E2003F492B293FC0423E3F15DB233E4C5DB9BCB77F4EBF243157BDF081BA3E1B1FF6BE053E07BE6AE0843E38D21B3E82B6DA3FBC030CBE931E2BBF792FE3BE6E22183F070B923DD6ED26BEB563C93DDB6F623C7BF18A3DF2FA05BF63F553BEEC5AA9BEAE4EBBBEA8A1353F520E083F52F4A0BDDB14C83E0E4AE4BD5525BABE41EC06BF6F0C453FFF71F3BE73DFF83EA0E5793FCC034E3D5DC286BE1D2353BE19BD6E3EB73196BEECAEFF3E5F6B8F3F416E633F10DD3C3FD57E15BF6CFA03BE76BD74BF0640853D7E0E003F4084DCBE58425F3FB69382BDCA1C153FC81A283FFBAC13BF781D1B3F60D9713FCEF095BDE7C085BEF294DE3EFA5F413E4564F13EE0F22ABE02BA01BFFE25253E134DC1BDDE0B56BF7837E03D2E08DFBE1AA1BABE7B43243FB2B808BD531C8ABF696D13BEB482803C96EEC53DF5E407BF35EFF2BD9A0F103E36CEDB3E773E13BE8CFF63BC91A4583FF3C3D7BECEE89F3EF563A4BE309F3A3F30EAE3BDF117FB3ED24A333F9A60083EB175F1BE45426CBEFD4B33BECF16A4BEF53C08BFE6A70ABF9B8015BF5FAFCEBE9A2D0ABF7414E3BE7C4C25BF27511DBF4ED423BFE7B1ABBECFF512BFEA401CBFF4C2F93E9CAA343FB49022BF998A803D446732BE3234893E5E65923C29BC133FA65D88BEBF50D3BC73EC2FBEFC1C8BBEB99F5B3ECBE728BF0E18E33EB0F109BF1A79A83DDE1A973EA3FC3BBEFF8CDB3E7017153FD9342BBFC9F40EBFE78660BE3B96A9BD",
      torch_tensor_128_8_torch.float32: "0x0400000045C613BF233F47BE303B74BE9E0782BBBD7FF33E974752BF38AD7DBE6A76ABBE3EC24DBEF0A441BF35ACBEBEA0DD943E156212BF3211BC3E1F4D383F64ACEE3E32F0F3BE060EB93EA4C7D33DBA0C75BE319D2CBF22FC753CAA88BABEFAFD973E6DA8DFBEF78EB0BD8ADA7E3E58BE553F2EFE5BBF0BCB133DEB84803FA63F293E14E5F5BED3BFF7BE51FE2ABF33F5CCBDD2E2163DD28A73BD1665A13D27EAC83E86FED73EA09F46BF1AF572BE193001BF1AD1AC3F8A53863F71B0B33EE513493F155ED1BE6B53F8BE393E033CD7CC2BBFB1417CBF07985D3FD0FB683F765233BF7910253CBB45FFBE7B89373FA7E010BD94FA74BE02FA0E3FDD7215BFCEE5153F2E086B3E9BA56A3C3D7A843E762895BE1A72543E9FACAD3EDF33363E62FC063FF42E813FA850513F423680BEA8DE283FC517B23E296C353EE31336BFC5C422BFD2C6DFBE41307DBEE6621FBF45831BBFE2A2213F233A843EB1A8913D76A094BD9389CB3FE07F96BD8FA61ABE96E2953E915F263BEE6820BFD49DF53D6A5389BDB0A0453EB36A49BFB1CF62BFC2078BBD97A535BF43A68EBE8E734D3C040E13BE10BF3F3E02CA1ABFCC8A1DBF01DAB93E26AE673FD4B1BDBEE1D4AA3D2B3F00BF22B8E4BDAD55D93EAA6D89BE5212D73D353C1BBD5AC7BA3E2C21633EE1B91F3DEA7D743E903147BFB0BF903E537D37BE260B2C3FEED1043FB1E4133E0B88973F5ECDC7BD3760343F5E1C283E6AA9053E280C7C3E25DBD1BEC13100BF852E593FA4E5B03E2564C93E37B983BE5252003FF954B9BEF6FB0A3EBDB6473E16992BBE9294253F1F8C473D3E5BC43D02D82DBDB400B1BDBDD2303F7B9F483F2EC94DBFB8B1293EE00C18BE254712BD2A8EF7BDEE40803EE9C99C3EAFA4E4BC120783BE71C106BFBD449DBE555FF4BE488C05BD794554BF00D244BECB8F2A3F56AD72BE5DB8DF3E9B6405BFBF5B52BF494569BDEB73D8BD00C265BE56178D3F0546363DB74C9ABEAF8461BFBDCE36BE0B1BA0BE1593983E9766AFBEDF14ADBEDC5F8F3EFCBE25BF94F31D3FE22805BEDE00933EA750113D402114BE53AE3FBD9654E33E7491BA3DE05DFEBE10279FBE92729BBEDEC4333C5E0BEA3ED910B83ECE9B71BD8C80053DBAA0FB3E7678B73E7AE71A3FE0C5FEBE19FB29BE2F0362BE1764B33F378C9D3E36462BBF15AE23BF85104CBE073A15BEB12527BD5960043FF8F08BBE9345883E5F87C73EE763113FDEC148BD5A77BE3E867DC73ECE4B39BEBB48B23EAFDE64BFA98D8FBE8FF8993ECB9710BFBDD093BDB4634BBE1484853F7A2E26BE0E1D4F3A6EE4023E95388DBE369109BF67FC2BBF7A98253E1D1B1FBC0BE3E4BE6079073F33E9C23E5D704EBE5037E9BDAC45953DFCCDC1BC85E9F83EE0DFE1BE1345233FC71AACBEA05B87BDC8C17C3FF9BA1ABE7A4744BDD7E1CC3EB21C813E8E0A3EBEADF1B3BE52B0053E4845B43EB9C9C93EC88EB9BE0E74083E353252BEAFD1193D203123BDEAA827BFE2CD1EBF149B2ABE4FF181BEA061113E774C813E64232D3E0B9FC13D517E153F1D0413BFE68537BDFA691ABF4FCE563FC45E723E7BAF46BDF55A0CBF120E1D3F98908EBE16534EBFC29074BFE266CABD3EBAE23E7C3B3F3E605CA73FF8B39C3D9863A2BE67AB153F676755BFD049D2BEBA12043F47601FBF33341E3F70B69F3EF6F832BE1066413FF9F6383DDEA6793FF4FA97BCA40DD33CD1878E3E0A645E3CF8E3923FDCCA9ABE038F3A3EEA1787BC19348C3EB284EDBE8CE731BF674C2C3F9EE653BF59A302BF46345B3F724B97BEB943A0BB7C1AE03EE949B73C438BEBBE2A7A773D3640673E210264BE7AEB7ABEF3933F3F42134FBE3CFC85BF7D73A83C00CFDF3DF631883D22A7C73E620DA93F8CF678BE1082DDBEBF6E90BDC25A843EF00BE8BE815ACA3E43D26C3EA71162BEC37DC13D92C3673E168F08BF7DC51DBFB71180BFCB87C0BE47B6503F95ED40BE709361BDF454CF3D62356F3FD96463BEA6B523BF5FEB53BF7712973DE4434A3CC141E83ED92B9E3E21C47FBE29A1C63CCE382E3F537230BEF91996BF1F100B3F5BE5AC3E6805F83E9EA339BFC732C03E4D7A13BE7221EB3E6D1CB33E9BCBF2BE1F93333E18285FBDF648B1BCC63302BFB572E9BE8301E83E9A49DCBE02666E3F9403953E845B243F772D0CBE51AFB73E850AC8BE13506DBF3657C43A80C401BF8EB4143F1557F13EA86228BFF094F33DBE4B163DCF55393FBC57F7BB0619D13ED5770E3EA3530EBFD3C176BF98DDAABEAE508CBF22584B3FC393053E400D0F3F5501A83E1681E7BC5C12E0BEAD5FB4BD834687BEF211B33E7260063FE1540DBEE37087BFE5A819BF380D393FF1F06F3D055A2F3D088313BEAC0285BFDFF921BF835E473E96B1E93D299090BF6135D8BEA4334ABFE2E1AD3EE4F7BABD81C9163F7D99383F2486ECBE12CF893FC33B86BD2C54993E64FD263F20D092BE52A3A5BFE1240FBDE78C05BF5B14D43E0A0663BF6E47BBBED55C16BF66C9F43E843DBCBEB7271ABDF6187DBE7D43A1BF09B2C43EDFB366BE013B36BE2E7910BFDA89923E8FB15F3EFB42BE3E8CEEBF3EDD8B61BFF2614CBF7A56C2BEBC014B3F6B4F78BE22B900BDEAC7B5BDD4FB063F468D2BBF1AEB123EB84F6C3EBB360E3F30B60B3FFF29E63E88452B3EA64D8D3FB8C4A63DE72D3C3FE9503CBFE06D303FB05573BEC423313E19A74BBF7843013FC7B2EE3DB76D393F3B955A3DF81843BE6A828C3E6C60F6BDF49447BFA26EC7BE9D6AFE3C955248BC14FD9D3E41850B3E91D10BBF2EE5E83E9963BBBEF1C4F9BE361BE4BE808F95BE5F789FBED1164B3E2915F8BD89A8F2BD466FBDBD04AA713DF215213F57DAFABE6D9D9ABF419C443FE2A3B33D11C37DBEF7FCEF3EAF49D43C737B533F90BA1FBFE503A63DCE92CB3D86CF003FB20D103F3ADB173F05E70C3F7BA9ED3D413AD8BE4AA1C2BD556818BD4922AA3E108AFABEBA764BBD1068033B93156CBF01BA3ABF926302BFA3D9BEBE3593F8BE9A450CBF359AD6BEFC8B333E3772C6BDD4FC5ABF343C7FBE370E92BE47C4D7BEB03E1ABFBEE653BFAB37BF3E20164D3FEEB3BFBE90222C3E3C7088BEDE9A2B3EAC4341BD1178673EA6A532BDC181433F055B9BBECBDB113E6DE667BFBCB989BE7EDAD83CAD961EBE3696813EAD85523E3DB5D8BE28E3C23E85CF1D3F932E213E9808323E89F285BD1FD8713DBB5E82BE2794BF3D300EA1BD56A801BFE0A32B3FAF1319BE531337BEE297FC3D8B3F1BBF84E6173E8E694E3EF01C2A3E8380B03E0F461DBE2E4A9CBD00B3723DF2E23A3F2D7CAFBE3FC2343E7D1586BECC2234BCE01DA33D4D51073FA773E43DD8119CBF009CE53D050E093FC20947BF05DB0FBD8A8977BEA3BFCFBD0BB8223B4FCED63E5BC5883F7DA7C23D50D6E1BE15E72F3E476030BEBF0E13BD6A0BD23E92BC1EBD56CC813C9CB0C13E9439E13D5B3A93BDBFD2F2BE862FDD3E30D31DBFAC1A253FF48B19BD92D0573F7C3F673FB6D174BED0E30BBFF2CCC53ED063D23E6FDC2B3F8FEA21BEF7E8923E436D17BFFBFB31BF852B4ABFA3E7C3BDA1F26ABF56AF13BDEADA4D3F9692353E2243BCBEF45F203D7B2DCC3E8E693D3E67190D3F8D4319BF786417BEA9D4B43EB7B1D8BE2C6C033FC73AF0BE03A105BEB206243EEBD3623D4DDF643FE39C3DBFD08A023FC2CC543FFEAE8C3E164B07BFA2006A3F931D50BF5375D63C7ADC99BE3FD6C33DC99E40BE74794BBFA814853E5A7087BE052096BEDBFD1DBEE7D8903E7D61BFBE60CA08BF5815BEBDB2C2073EAE72CABE0F16FB3E02C8B2BD6BF2E63E5BF1CFBD01CE31BF4EE260BF76210F3F7AE431BFFA8BDA3E6C679DBE7537B73DEF74943E70C6CC3C20A8043F78E65EBFB64F1ABE072CE23EBBB122BF01E7C73E67C5B43DE310AC3E6E2EF9BE16853B3D6245CABE890C18BF258DF6BE5A43183F31BBE33AEF07EABDA8A6ABBB9FA9223E3B29E7BE60CA233FD901993EF1FC6B3F7FDD6FBCDD5606BF21740CBF3CBB6E3DDB5715BE3AA7D83EDBC2FB3ED7343F3E445D04BF4165BE3E640D99BFA47289BEA4CDCD3E3DD2573CB4E3DC3E6B025E3EB61634BEBEA52FBF0BC061BD8F13143F1C501E3F2794503E86D2BE3D9D57D83E4579533EE849C8BEA4945F3FCEF1EEBC091FEC3EEAA7973EA788D43E1135983E866DEF3D2F31363FAE301FBF74ED5C3E9B6632BFE4E783BF8123E4BE952DE0BECF25C63E130A46BE51881E3D428B9D3DFF22BABEB12051BEA96C83BEEBE11E3F77BAE63EF95E193FA460C4BD1FB4F63DA5BD58BFFF83733E110898BE4D3487BEEE7E5F3F1D308C3ED0A62C3E5D85BC3E040A78BE302D2ABF0194AABE09CEEF3ECB4B003D308EA13EBBAE91BD0F63D5BE2B81C13EC525AA3F71850FBD9B983FBF14C844BF55339D3FDAF187BDB22912BFB55B1CBF0634183E5ADBDC3E24B1913DE15E73BE955F543FE0E8D3BE00A7C8BC9204D5BE63BE113F4C4A64BE2BBB4EBF75248FBF6EBE48BE23ED393E08E856BEC752D8BECA589FBE719EA33EB0C57A3D1B4956BFB31F90BCBC56E33D9C5380BFC5D2AB3E826484BFCE4DC2BD8EBA2DBDDDF3C1BD621D3FBF5262D43CBA0624BD4DEECCBD744EC8BE77FE2FBEB36390BE44F40B3F8549BFBE235D25BDD0801E3F1BBF3ABF621B3EBFBA4C3CBF6A2668BFC041943E2EB222BF30C2623D59E0C53E85DF09BFD62D8E3FB0EFBCBE925E2A3F6884C8BE1D4DAB3EF4AE4EBEA7F5B2BEC4660BBE399E4F3E673194BFEE20FE3ED54E2DBEE60524BFD80038BFB928D53E0273B03FDCB4113EDB17AB3D72192EBF1866873EA6F6BABE173F8D3F68BAA33FE1A0A93E0A23223D9EE5173F91D76EBE3A15DDBE5E65943D3BE2613FD51CF83E71A5073FC2B95B3EE2DC11BF1F46B23E2299B1BE38D61ABFA1664DBEA35C633FFFC831BE10F0C3BE8AC5AF3DD9FE36BF6A76D13EC511F63E297642BF1FC340BE9E6EF83E4617303E4F4409BF71B95CBE55452D3E2EA5F53E2DC90A3F3BEE3BBE403B563D7BEE7E3EB818093E9831BBBE4C3DD6BE31B107BE3416633F045357BF7E35BC3E12B467BE84AE313E11A7E93DFCE56CBE4F7E8DBEC40280BC318A853F536260BF0EA1533DD8C7023EBF6A593E36E30CBF7C64D4BEC731983DBC65393EDDD63D3F323397BE2325A2BD9DC9A03F0DAD303FEC9F023FA1D649BE7735F8BDE8768A3EB62C5A3ED850243EF50DE83D46C1B6BE219AB53D59461F3F834756BF99F8823F4A89DEBDABAD7ABFD7FAA13EB183CBBDD713E0BC9FF1C2BE1B86833C8ABC30BF61D3EE3E56B6043F63EDF8BE7421C73DA19903BEFAC9D43DAE65B3BEECC39CBD06C036BFF73362BE9C6B7CBEA7FF103D057197BE832F51BDB443793EB36A9A3EA956ADBF6659933E574F15BF0B563FBF04F519BF59680D3FEB5A823DE3B76DBE4133013F96F5DA3E3C6076BFFCE04E3FFE7C35BDB5751F3F3B99913E464CD43E068D08BFF487F03E82F0923F7098013F7A14C8BE680245BF261E90BF16B8CFBE14FE84BE5EE443BF18AA76BDE216E63ED630533E6B8C76BF9546BC3E727938BE937245BD9BE3BCBE009B9C3EB2AFE9BC12A67E3DF5F0D63E030156BEAA9190BD7AC702BF0CBBC83EA621D23E7A6539BF4D61723F5F570A3F12C68A3E32A0923EDBAB2FBF75B06CBF6BC434BF7E8D1BBC831780BAF189293FB17E803DC4B2E13BA0543F3E0065F7BE4753503EA5DB6F3E1AFC6E3F5466A33D5A0B48BFA1E692BF8A2016BF245542BFB14895BF3E56903D802F343C2FA64EBF",
      torch_tensor_8_torch.float32: "0x04000000C7BC86BFF7BD2A3E9D617C3E9C35D33EBF3B8F3FF1BEFFBC5168653DFD25C13E"
    }
  }
#-}
