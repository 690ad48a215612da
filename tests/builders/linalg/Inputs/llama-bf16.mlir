#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, d3)>
#map6 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map7 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @model(%arg0: tensor<2x3x8xbf16>, %arg1: tensor<1x3x32xbf16>, %arg2: tensor<1x3x32xbf16>) -> tensor<2x3x8xbf16> {
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_8_32_torch.bfloat16> : tensor<8x32xbf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_32_8_torch.bfloat16_1> : tensor<32x8xbf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_32_8_torch.bfloat16> : tensor<32x8xbf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.bfloat16_1> : tensor<8xbf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_128_torch.bfloat16> : tensor<8x128xbf16>
    %cst_7 = arith.constant 0.17677669529663689 : f64
    %cst_8 = arith.constant dense_resource<torch_tensor_64_8_torch.bfloat16_1> : tensor<64x8xbf16>
    %cst_9 = arith.constant dense_resource<torch_tensor_64_8_torch.bfloat16> : tensor<64x8xbf16>
    %cst_10 = arith.constant dense_resource<torch_tensor_128_8_torch.bfloat16> : tensor<128x8xbf16>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.bfloat16> : tensor<8xbf16>
    %cst_12 = arith.constant 9.9999999999999995E-7 : f64
    %cst_13 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x3x8xbf16>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %105 = arith.extf %in : bf16 to f32
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %3 = tensor.empty() : tensor<2x3x1xf32>
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%2 : tensor<2x3x8xf32>) outs(%4 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.addf %in, %out : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.divf %in, %cst_13 : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.truncf %cst_12 : f64 to f32
      %106 = arith.addf %in, %105 : f32
      linalg.yield %106 : f32
    } -> tensor<2x3x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = math.rsqrt %in : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %8 : tensor<2x3x8xf32>, tensor<2x3x1xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %105 = arith.mulf %in, %in_48 : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %10 = tensor.empty() : tensor<2x3x8xbf16>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<2x3x8xf32>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    %12 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_11, %11 : tensor<8xbf16>, tensor<2x3x8xbf16>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    %13 = tensor.empty() : tensor<8x128xbf16>
    %transposed = linalg.transpose ins(%cst_10 : tensor<128x8xbf16>) outs(%13 : tensor<8x128xbf16>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %12 [[0, 1], [2]] : tensor<2x3x8xbf16> into tensor<6x8xbf16>
    %14 = tensor.empty() : tensor<6x128xf32>
    %15 = linalg.fill ins(%cst : f32) outs(%14 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %16 = linalg.matmul ins(%collapsed, %transposed : tensor<6x8xbf16>, tensor<8x128xbf16>) outs(%15 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %17 = tensor.empty() : tensor<6x128xbf16>
    %18 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<6x128xf32>) outs(%17 : tensor<6x128xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x128xbf16>
    %expanded = tensor.expand_shape %18 [[0, 1], [2, 3]] output_shape [2, 3, 4, 32] : tensor<6x128xbf16> into tensor<2x3x4x32xbf16>
    %19 = tensor.empty() : tensor<2x4x3x32xbf16>
    %transposed_14 = linalg.transpose ins(%expanded : tensor<2x3x4x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %20 = tensor.empty() : tensor<8x64xbf16>
    %transposed_15 = linalg.transpose ins(%cst_9 : tensor<64x8xbf16>) outs(%20 : tensor<8x64xbf16>) permutation = [1, 0] 
    %21 = tensor.empty() : tensor<6x64xf32>
    %22 = linalg.fill ins(%cst : f32) outs(%21 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %23 = linalg.matmul ins(%collapsed, %transposed_15 : tensor<6x8xbf16>, tensor<8x64xbf16>) outs(%22 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %24 = tensor.empty() : tensor<6x64xbf16>
    %25 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%23 : tensor<6x64xf32>) outs(%24 : tensor<6x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x64xbf16>
    %expanded_16 = tensor.expand_shape %25 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xbf16> into tensor<2x3x2x32xbf16>
    %26 = tensor.empty() : tensor<2x2x3x32xbf16>
    %transposed_17 = linalg.transpose ins(%expanded_16 : tensor<2x3x2x32xbf16>) outs(%26 : tensor<2x2x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %transposed_18 = linalg.transpose ins(%cst_8 : tensor<64x8xbf16>) outs(%20 : tensor<8x64xbf16>) permutation = [1, 0] 
    %27 = linalg.matmul ins(%collapsed, %transposed_18 : tensor<6x8xbf16>, tensor<8x64xbf16>) outs(%22 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %28 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%27 : tensor<6x64xf32>) outs(%24 : tensor<6x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x64xbf16>
    %expanded_19 = tensor.expand_shape %28 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xbf16> into tensor<2x3x2x32xbf16>
    %transposed_20 = linalg.transpose ins(%expanded_19 : tensor<2x3x2x32xbf16>) outs(%26 : tensor<2x2x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %expanded_21 = tensor.expand_shape %arg1 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xbf16> into tensor<1x1x3x32xbf16>
    %expanded_22 = tensor.expand_shape %arg2 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xbf16> into tensor<1x1x3x32xbf16>
    %29 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_14, %expanded_21 : tensor<2x4x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x4x3x32xbf16>
    %extracted_slice = tensor.extract_slice %transposed_14[0, 0, 0, 0] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xbf16> to tensor<2x4x3x16xbf16>
    %extracted_slice_23 = tensor.extract_slice %transposed_14[0, 0, 0, 16] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xbf16> to tensor<2x4x3x16xbf16>
    %30 = tensor.empty() : tensor<2x4x3x16xbf16>
    %31 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_23 : tensor<2x4x3x16xbf16>) outs(%30 : tensor<2x4x3x16xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %105 = arith.negf %in : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x4x3x16xbf16>
    %concat = tensor.concat dim(3) %31, %extracted_slice : (tensor<2x4x3x16xbf16>, tensor<2x4x3x16xbf16>) -> tensor<2x4x3x32xbf16>
    %32 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat, %expanded_22 : tensor<2x4x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x4x3x32xbf16>
    %33 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29, %32 : tensor<2x4x3x32xbf16>, tensor<2x4x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.addf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x4x3x32xbf16>
    %34 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_17, %expanded_21 : tensor<2x2x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%26 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x2x3x32xbf16>
    %extracted_slice_24 = tensor.extract_slice %transposed_17[0, 0, 0, 0] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xbf16> to tensor<2x2x3x16xbf16>
    %extracted_slice_25 = tensor.extract_slice %transposed_17[0, 0, 0, 16] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xbf16> to tensor<2x2x3x16xbf16>
    %35 = tensor.empty() : tensor<2x2x3x16xbf16>
    %36 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_25 : tensor<2x2x3x16xbf16>) outs(%35 : tensor<2x2x3x16xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %105 = arith.negf %in : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x2x3x16xbf16>
    %concat_26 = tensor.concat dim(3) %36, %extracted_slice_24 : (tensor<2x2x3x16xbf16>, tensor<2x2x3x16xbf16>) -> tensor<2x2x3x32xbf16>
    %37 = linalg.generic {indexing_maps = [#map4, #map5, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_26, %expanded_22 : tensor<2x2x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%26 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x2x3x32xbf16>
    %38 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34, %37 : tensor<2x2x3x32xbf16>, tensor<2x2x3x32xbf16>) outs(%26 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.addf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x2x3x32xbf16>
    %39 = tensor.empty() : tensor<2x2x2x3x32xbf16>
    %40 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%38 : tensor<2x2x3x32xbf16>) outs(%39 : tensor<2x2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<2x2x2x3x32xbf16>
    %collapsed_27 = tensor.collapse_shape %40 [[0], [1, 2], [3], [4]] : tensor<2x2x2x3x32xbf16> into tensor<2x4x3x32xbf16>
    %41 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%transposed_20 : tensor<2x2x3x32xbf16>) outs(%39 : tensor<2x2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<2x2x2x3x32xbf16>
    %42 = tensor.empty() : tensor<2x4x32x3xbf16>
    %transposed_28 = linalg.transpose ins(%collapsed_27 : tensor<2x4x3x32xbf16>) outs(%42 : tensor<2x4x32x3xbf16>) permutation = [0, 1, 3, 2] 
    %collapsed_29 = tensor.collapse_shape %33 [[0, 1], [2], [3]] : tensor<2x4x3x32xbf16> into tensor<8x3x32xbf16>
    %collapsed_30 = tensor.collapse_shape %transposed_28 [[0, 1], [2], [3]] : tensor<2x4x32x3xbf16> into tensor<8x32x3xbf16>
    %43 = tensor.empty() : tensor<8x3x3xf32>
    %44 = linalg.fill ins(%cst : f32) outs(%43 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %45 = linalg.batch_matmul ins(%collapsed_29, %collapsed_30 : tensor<8x3x32xbf16>, tensor<8x32x3xbf16>) outs(%44 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %46 = tensor.empty() : tensor<8x3x3xbf16>
    %47 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%45 : tensor<8x3x3xf32>) outs(%46 : tensor<8x3x3xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<8x3x3xbf16>
    %expanded_31 = tensor.expand_shape %47 [[0, 1], [2], [3]] output_shape [2, 4, 3, 3] : tensor<8x3x3xbf16> into tensor<2x4x3x3xbf16>
    %48 = tensor.empty() : tensor<2x4x3x3xbf16>
    %49 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_31 : tensor<2x4x3x3xbf16>) outs(%48 : tensor<2x4x3x3xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %105 = arith.truncf %cst_7 : f64 to bf16
      %106 = arith.mulf %in, %105 : bf16
      linalg.yield %106 : bf16
    } -> tensor<2x4x3x3xbf16>
    %50 = tensor.empty() : tensor<2x4x3x3xf32>
    %51 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%49 : tensor<2x4x3x3xbf16>) outs(%50 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %105 = arith.extf %in : bf16 to f32
      linalg.yield %105 : f32
    } -> tensor<2x4x3x3xf32>
    %52 = tensor.empty() : tensor<2x4x3xi64>
    %53 = linalg.fill ins(%c0_i64 : i64) outs(%52 : tensor<2x4x3xi64>) -> tensor<2x4x3xi64>
    %54 = tensor.empty() : tensor<2x4x3xf32>
    %55 = linalg.fill ins(%cst_0 : f32) outs(%54 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    %56:2 = linalg.generic {indexing_maps = [#map4, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%51 : tensor<2x4x3x3xf32>) outs(%55, %53 : tensor<2x4x3xf32>, tensor<2x4x3xi64>) {
    ^bb0(%in: f32, %out: f32, %out_48: i64):
      %105 = linalg.index 3 : index
      %106 = arith.index_cast %105 : index to i64
      %107 = arith.maximumf %in, %out : f32
      %108 = arith.cmpf ogt, %in, %out : f32
      %109 = arith.select %108, %106, %out_48 : i64
      linalg.yield %107, %109 : f32, i64
    } -> (tensor<2x4x3xf32>, tensor<2x4x3xi64>)
    %expanded_32 = tensor.expand_shape %56#0 [[0], [1], [2, 3]] output_shape [2, 4, 3, 1] : tensor<2x4x3xf32> into tensor<2x4x3x1xf32>
    %57 = linalg.generic {indexing_maps = [#map4, #map9, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%51, %expanded_32 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%50 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %105 = arith.subf %in, %in_48 : f32
      linalg.yield %105 : f32
    } -> tensor<2x4x3x3xf32>
    %58 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%57 : tensor<2x4x3x3xf32>) outs(%50 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = math.exp %in : f32
      linalg.yield %105 : f32
    } -> tensor<2x4x3x3xf32>
    %59 = tensor.empty() : tensor<2x4x3x1xf32>
    %60 = linalg.fill ins(%cst : f32) outs(%59 : tensor<2x4x3x1xf32>) -> tensor<2x4x3x1xf32>
    %61 = linalg.generic {indexing_maps = [#map4, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%58 : tensor<2x4x3x3xf32>) outs(%60 : tensor<2x4x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.addf %in, %out : f32
      linalg.yield %105 : f32
    } -> tensor<2x4x3x1xf32>
    %62 = linalg.generic {indexing_maps = [#map4, #map9, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%58, %61 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%50 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %105 = arith.divf %in, %in_48 : f32
      linalg.yield %105 : f32
    } -> tensor<2x4x3x3xf32>
    %63 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%62 : tensor<2x4x3x3xf32>) outs(%48 : tensor<2x4x3x3xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<2x4x3x3xbf16>
    %collapsed_33 = tensor.collapse_shape %63 [[0, 1], [2], [3]] : tensor<2x4x3x3xbf16> into tensor<8x3x3xbf16>
    %collapsed_34 = tensor.collapse_shape %41 [[0, 1, 2], [3], [4]] : tensor<2x2x2x3x32xbf16> into tensor<8x3x32xbf16>
    %64 = tensor.empty() : tensor<8x3x32xf32>
    %65 = linalg.fill ins(%cst : f32) outs(%64 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %66 = linalg.batch_matmul ins(%collapsed_33, %collapsed_34 : tensor<8x3x3xbf16>, tensor<8x3x32xbf16>) outs(%65 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %67 = tensor.empty() : tensor<8x3x32xbf16>
    %68 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%66 : tensor<8x3x32xf32>) outs(%67 : tensor<8x3x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<8x3x32xbf16>
    %expanded_35 = tensor.expand_shape %68 [[0, 1], [2], [3]] output_shape [2, 4, 3, 32] : tensor<8x3x32xbf16> into tensor<2x4x3x32xbf16>
    %69 = tensor.empty() : tensor<2x3x4x32xbf16>
    %transposed_36 = linalg.transpose ins(%expanded_35 : tensor<2x4x3x32xbf16>) outs(%69 : tensor<2x3x4x32xbf16>) permutation = [0, 2, 1, 3] 
    %70 = tensor.empty() : tensor<128x8xbf16>
    %transposed_37 = linalg.transpose ins(%cst_6 : tensor<8x128xbf16>) outs(%70 : tensor<128x8xbf16>) permutation = [1, 0] 
    %collapsed_38 = tensor.collapse_shape %transposed_36 [[0, 1], [2, 3]] : tensor<2x3x4x32xbf16> into tensor<6x128xbf16>
    %71 = tensor.empty() : tensor<6x8xf32>
    %72 = linalg.fill ins(%cst : f32) outs(%71 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %73 = linalg.matmul ins(%collapsed_38, %transposed_37 : tensor<6x128xbf16>, tensor<128x8xbf16>) outs(%72 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %74 = tensor.empty() : tensor<6x8xbf16>
    %75 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%73 : tensor<6x8xf32>) outs(%74 : tensor<6x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x8xbf16>
    %expanded_39 = tensor.expand_shape %75 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xbf16> into tensor<2x3x8xbf16>
    %76 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %expanded_39 : tensor<2x3x8xbf16>, tensor<2x3x8xbf16>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.addf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    %77 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%76 : tensor<2x3x8xbf16>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %105 = arith.extf %in : bf16 to f32
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %78 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%77 : tensor<2x3x8xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %79 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%78 : tensor<2x3x8xf32>) outs(%4 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.addf %in, %out : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %80 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%79 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.divf %in, %cst_13 : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %81 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.truncf %cst_12 : f64 to f32
      %106 = arith.addf %in, %105 : f32
      linalg.yield %106 : f32
    } -> tensor<2x3x1xf32>
    %82 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%81 : tensor<2x3x1xf32>) outs(%3 : tensor<2x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = math.rsqrt %in : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x1xf32>
    %83 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%77, %82 : tensor<2x3x8xf32>, tensor<2x3x1xf32>) outs(%0 : tensor<2x3x8xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %105 = arith.mulf %in, %in_48 : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x8xf32>
    %84 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%83 : tensor<2x3x8xf32>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    %85 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_5, %84 : tensor<8xbf16>, tensor<2x3x8xbf16>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    %86 = tensor.empty() : tensor<8x32xbf16>
    %transposed_40 = linalg.transpose ins(%cst_4 : tensor<32x8xbf16>) outs(%86 : tensor<8x32xbf16>) permutation = [1, 0] 
    %collapsed_41 = tensor.collapse_shape %85 [[0, 1], [2]] : tensor<2x3x8xbf16> into tensor<6x8xbf16>
    %87 = tensor.empty() : tensor<6x32xf32>
    %88 = linalg.fill ins(%cst : f32) outs(%87 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %89 = linalg.matmul ins(%collapsed_41, %transposed_40 : tensor<6x8xbf16>, tensor<8x32xbf16>) outs(%88 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %90 = tensor.empty() : tensor<6x32xbf16>
    %91 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%89 : tensor<6x32xf32>) outs(%90 : tensor<6x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x32xbf16>
    %expanded_42 = tensor.expand_shape %91 [[0, 1], [2]] output_shape [2, 3, 32] : tensor<6x32xbf16> into tensor<2x3x32xbf16>
    %92 = tensor.empty() : tensor<2x3x32xf32>
    %93 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_42 : tensor<2x3x32xbf16>) outs(%92 : tensor<2x3x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %105 = arith.extf %in : bf16 to f32
      linalg.yield %105 : f32
    } -> tensor<2x3x32xf32>
    %94 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93 : tensor<2x3x32xf32>) outs(%92 : tensor<2x3x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %105 = arith.negf %in : f32
      %106 = math.exp %105 : f32
      %107 = arith.addf %106, %cst_1 : f32
      %108 = arith.divf %cst_1, %107 : f32
      linalg.yield %108 : f32
    } -> tensor<2x3x32xf32>
    %95 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93, %94 : tensor<2x3x32xf32>, tensor<2x3x32xf32>) outs(%92 : tensor<2x3x32xf32>) {
    ^bb0(%in: f32, %in_48: f32, %out: f32):
      %105 = arith.mulf %in, %in_48 : f32
      linalg.yield %105 : f32
    } -> tensor<2x3x32xf32>
    %96 = tensor.empty() : tensor<2x3x32xbf16>
    %97 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%95 : tensor<2x3x32xf32>) outs(%96 : tensor<2x3x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x32xbf16>
    %transposed_43 = linalg.transpose ins(%cst_3 : tensor<32x8xbf16>) outs(%86 : tensor<8x32xbf16>) permutation = [1, 0] 
    %98 = linalg.matmul ins(%collapsed_41, %transposed_43 : tensor<6x8xbf16>, tensor<8x32xbf16>) outs(%88 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %99 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%98 : tensor<6x32xf32>) outs(%90 : tensor<6x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x32xbf16>
    %expanded_44 = tensor.expand_shape %99 [[0, 1], [2]] output_shape [2, 3, 32] : tensor<6x32xbf16> into tensor<2x3x32xbf16>
    %100 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%97, %expanded_44 : tensor<2x3x32xbf16>, tensor<2x3x32xbf16>) outs(%96 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.mulf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x32xbf16>
    %101 = tensor.empty() : tensor<32x8xbf16>
    %transposed_45 = linalg.transpose ins(%cst_2 : tensor<8x32xbf16>) outs(%101 : tensor<32x8xbf16>) permutation = [1, 0] 
    %collapsed_46 = tensor.collapse_shape %100 [[0, 1], [2]] : tensor<2x3x32xbf16> into tensor<6x32xbf16>
    %102 = linalg.matmul ins(%collapsed_46, %transposed_45 : tensor<6x32xbf16>, tensor<32x8xbf16>) outs(%72 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %103 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%102 : tensor<6x8xf32>) outs(%74 : tensor<6x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %105 = arith.truncf %in : f32 to bf16
      linalg.yield %105 : bf16
    } -> tensor<6x8xbf16>
    %expanded_47 = tensor.expand_shape %103 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xbf16> into tensor<2x3x8xbf16>
    %104 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%76, %expanded_47 : tensor<2x3x8xbf16>, tensor<2x3x8xbf16>) outs(%10 : tensor<2x3x8xbf16>) {
    ^bb0(%in: bf16, %in_48: bf16, %out: bf16):
      %105 = arith.addf %in, %in_48 : bf16
      linalg.yield %105 : bf16
    } -> tensor<2x3x8xbf16>
    return %104 : tensor<2x3x8xbf16>
  }
}

{-#

#-}
