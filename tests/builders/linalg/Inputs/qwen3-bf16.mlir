#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map4 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map6 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map7 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @model(%arg0: tensor<2x3x8xbf16>, %arg1: tensor<1x3x32xbf16>, %arg2: tensor<1x3x32xbf16>) -> tensor<2x3x8xbf16> {
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_8_128_torch.bfloat16> : tensor<8x128xbf16>
    %cst_2 = arith.constant 0.17677669529663689 : f64
    %cst_3 = arith.constant dense_resource<torch_tensor_64_8_torch.bfloat16_1> : tensor<64x8xbf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_32_torch.bfloat16_1> : tensor<32xbf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_64_8_torch.bfloat16> : tensor<64x8xbf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_32_torch.bfloat16> : tensor<32xbf16>
    %cst_7 = arith.constant 9.9999999999999995E-7 : f64
    %cst_8 = arith.constant dense_resource<torch_tensor_128_8_torch.bfloat16> : tensor<128x8xbf16>
    %cst_9 = arith.constant 3.200000e+01 : f32
    %0 = tensor.empty() : tensor<8x128xbf16>
    %transposed = linalg.transpose ins(%cst_8 : tensor<128x8xbf16>) outs(%0 : tensor<8x128xbf16>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<2x3x8xbf16> into tensor<6x8xbf16>
    %1 = tensor.empty() : tensor<6x128xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %3 = linalg.matmul ins(%collapsed, %transposed : tensor<6x8xbf16>, tensor<8x128xbf16>) outs(%2 : tensor<6x128xf32>) -> tensor<6x128xf32>
    %4 = tensor.empty() : tensor<6x128xbf16>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<6x128xf32>) outs(%4 : tensor<6x128xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<6x128xbf16>
    %expanded = tensor.expand_shape %5 [[0, 1], [2, 3]] output_shape [2, 3, 4, 32] : tensor<6x128xbf16> into tensor<2x3x4x32xbf16>
    %6 = tensor.empty() : tensor<2x3x4x32xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x3x4x32xbf16>) outs(%6 : tensor<2x3x4x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %88 = arith.extf %in : bf16 to f32
      linalg.yield %88 : f32
    } -> tensor<2x3x4x32xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7 : tensor<2x3x4x32xf32>) outs(%6 : tensor<2x3x4x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %88 : f32
    } -> tensor<2x3x4x32xf32>
    %9 = tensor.empty() : tensor<2x3x4x1xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<2x3x4x1xf32>) -> tensor<2x3x4x1xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%8 : tensor<2x3x4x32xf32>) outs(%10 : tensor<2x3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %out : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x4x1xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<2x3x4x1xf32>) outs(%9 : tensor<2x3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.divf %in, %cst_9 : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x4x1xf32>
    %13 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%12 : tensor<2x3x4x1xf32>) outs(%9 : tensor<2x3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.truncf %cst_7 : f64 to f32
      %89 = arith.addf %in, %88 : f32
      linalg.yield %89 : f32
    } -> tensor<2x3x4x1xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<2x3x4x1xf32>) outs(%9 : tensor<2x3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.rsqrt %in : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x4x1xf32>
    %15 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %14 : tensor<2x3x4x32xf32>, tensor<2x3x4x1xf32>) outs(%6 : tensor<2x3x4x32xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %88 = arith.mulf %in, %in_36 : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x4x32xf32>
    %16 = tensor.empty() : tensor<2x3x4x32xbf16>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<2x3x4x32xf32>) outs(%16 : tensor<2x3x4x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<2x3x4x32xbf16>
    %18 = linalg.generic {indexing_maps = [#map3, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_6, %17 : tensor<32xbf16>, tensor<2x3x4x32xbf16>) outs(%16 : tensor<2x3x4x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x3x4x32xbf16>
    %19 = tensor.empty() : tensor<2x4x3x32xbf16>
    %transposed_10 = linalg.transpose ins(%18 : tensor<2x3x4x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %20 = tensor.empty() : tensor<8x64xbf16>
    %transposed_11 = linalg.transpose ins(%cst_5 : tensor<64x8xbf16>) outs(%20 : tensor<8x64xbf16>) permutation = [1, 0] 
    %21 = tensor.empty() : tensor<6x64xf32>
    %22 = linalg.fill ins(%cst : f32) outs(%21 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %23 = linalg.matmul ins(%collapsed, %transposed_11 : tensor<6x8xbf16>, tensor<8x64xbf16>) outs(%22 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %24 = tensor.empty() : tensor<6x64xbf16>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%23 : tensor<6x64xf32>) outs(%24 : tensor<6x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<6x64xbf16>
    %expanded_12 = tensor.expand_shape %25 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xbf16> into tensor<2x3x2x32xbf16>
    %26 = tensor.empty() : tensor<2x3x2x32xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_12 : tensor<2x3x2x32xbf16>) outs(%26 : tensor<2x3x2x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %88 = arith.extf %in : bf16 to f32
      linalg.yield %88 : f32
    } -> tensor<2x3x2x32xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27 : tensor<2x3x2x32xf32>) outs(%26 : tensor<2x3x2x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %88 : f32
    } -> tensor<2x3x2x32xf32>
    %29 = tensor.empty() : tensor<2x3x2x1xf32>
    %30 = linalg.fill ins(%cst : f32) outs(%29 : tensor<2x3x2x1xf32>) -> tensor<2x3x2x1xf32>
    %31 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%28 : tensor<2x3x2x32xf32>) outs(%30 : tensor<2x3x2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %out : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x2x1xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31 : tensor<2x3x2x1xf32>) outs(%29 : tensor<2x3x2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.divf %in, %cst_9 : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x2x1xf32>
    %33 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%32 : tensor<2x3x2x1xf32>) outs(%29 : tensor<2x3x2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.truncf %cst_7 : f64 to f32
      %89 = arith.addf %in, %88 : f32
      linalg.yield %89 : f32
    } -> tensor<2x3x2x1xf32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33 : tensor<2x3x2x1xf32>) outs(%29 : tensor<2x3x2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.rsqrt %in : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x2x1xf32>
    %35 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %34 : tensor<2x3x2x32xf32>, tensor<2x3x2x1xf32>) outs(%26 : tensor<2x3x2x32xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %88 = arith.mulf %in, %in_36 : f32
      linalg.yield %88 : f32
    } -> tensor<2x3x2x32xf32>
    %36 = tensor.empty() : tensor<2x3x2x32xbf16>
    %37 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35 : tensor<2x3x2x32xf32>) outs(%36 : tensor<2x3x2x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<2x3x2x32xbf16>
    %38 = linalg.generic {indexing_maps = [#map3, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4, %37 : tensor<32xbf16>, tensor<2x3x2x32xbf16>) outs(%36 : tensor<2x3x2x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x3x2x32xbf16>
    %39 = tensor.empty() : tensor<2x2x3x32xbf16>
    %transposed_13 = linalg.transpose ins(%38 : tensor<2x3x2x32xbf16>) outs(%39 : tensor<2x2x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %transposed_14 = linalg.transpose ins(%cst_3 : tensor<64x8xbf16>) outs(%20 : tensor<8x64xbf16>) permutation = [1, 0] 
    %40 = linalg.matmul ins(%collapsed, %transposed_14 : tensor<6x8xbf16>, tensor<8x64xbf16>) outs(%22 : tensor<6x64xf32>) -> tensor<6x64xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%40 : tensor<6x64xf32>) outs(%24 : tensor<6x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<6x64xbf16>
    %expanded_15 = tensor.expand_shape %41 [[0, 1], [2, 3]] output_shape [2, 3, 2, 32] : tensor<6x64xbf16> into tensor<2x3x2x32xbf16>
    %transposed_16 = linalg.transpose ins(%expanded_15 : tensor<2x3x2x32xbf16>) outs(%39 : tensor<2x2x3x32xbf16>) permutation = [0, 2, 1, 3] 
    %expanded_17 = tensor.expand_shape %arg1 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xbf16> into tensor<1x1x3x32xbf16>
    %expanded_18 = tensor.expand_shape %arg2 [[0], [1, 2], [3]] output_shape [1, 1, 3, 32] : tensor<1x3x32xbf16> into tensor<1x1x3x32xbf16>
    %42 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_10, %expanded_17 : tensor<2x4x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x4x3x32xbf16>
    %extracted_slice = tensor.extract_slice %transposed_10[0, 0, 0, 0] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xbf16> to tensor<2x4x3x16xbf16>
    %extracted_slice_19 = tensor.extract_slice %transposed_10[0, 0, 0, 16] [2, 4, 3, 16] [1, 1, 1, 1] : tensor<2x4x3x32xbf16> to tensor<2x4x3x16xbf16>
    %43 = tensor.empty() : tensor<2x4x3x16xbf16>
    %44 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_19 : tensor<2x4x3x16xbf16>) outs(%43 : tensor<2x4x3x16xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %88 = arith.negf %in : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x4x3x16xbf16>
    %concat = tensor.concat dim(3) %44, %extracted_slice : (tensor<2x4x3x16xbf16>, tensor<2x4x3x16xbf16>) -> tensor<2x4x3x32xbf16>
    %45 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat, %expanded_18 : tensor<2x4x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x4x3x32xbf16>
    %46 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%42, %45 : tensor<2x4x3x32xbf16>, tensor<2x4x3x32xbf16>) outs(%19 : tensor<2x4x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.addf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x4x3x32xbf16>
    %47 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_13, %expanded_17 : tensor<2x2x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%39 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x2x3x32xbf16>
    %extracted_slice_20 = tensor.extract_slice %transposed_13[0, 0, 0, 0] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xbf16> to tensor<2x2x3x16xbf16>
    %extracted_slice_21 = tensor.extract_slice %transposed_13[0, 0, 0, 16] [2, 2, 3, 16] [1, 1, 1, 1] : tensor<2x2x3x32xbf16> to tensor<2x2x3x16xbf16>
    %48 = tensor.empty() : tensor<2x2x3x16xbf16>
    %49 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_21 : tensor<2x2x3x16xbf16>) outs(%48 : tensor<2x2x3x16xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %88 = arith.negf %in : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x2x3x16xbf16>
    %concat_22 = tensor.concat dim(3) %49, %extracted_slice_20 : (tensor<2x2x3x16xbf16>, tensor<2x2x3x16xbf16>) -> tensor<2x2x3x32xbf16>
    %50 = linalg.generic {indexing_maps = [#map1, #map4, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_22, %expanded_18 : tensor<2x2x3x32xbf16>, tensor<1x1x3x32xbf16>) outs(%39 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.mulf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x2x3x32xbf16>
    %51 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%47, %50 : tensor<2x2x3x32xbf16>, tensor<2x2x3x32xbf16>) outs(%39 : tensor<2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_36: bf16, %out: bf16):
      %88 = arith.addf %in, %in_36 : bf16
      linalg.yield %88 : bf16
    } -> tensor<2x2x3x32xbf16>
    %52 = tensor.empty() : tensor<2x2x2x3x32xbf16>
    %53 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%51 : tensor<2x2x3x32xbf16>) outs(%52 : tensor<2x2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<2x2x2x3x32xbf16>
    %collapsed_23 = tensor.collapse_shape %53 [[0], [1, 2], [3], [4]] : tensor<2x2x2x3x32xbf16> into tensor<2x4x3x32xbf16>
    %54 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%transposed_16 : tensor<2x2x3x32xbf16>) outs(%52 : tensor<2x2x2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<2x2x2x3x32xbf16>
    %55 = tensor.empty() : tensor<2x4x32x3xbf16>
    %transposed_24 = linalg.transpose ins(%collapsed_23 : tensor<2x4x3x32xbf16>) outs(%55 : tensor<2x4x32x3xbf16>) permutation = [0, 1, 3, 2] 
    %collapsed_25 = tensor.collapse_shape %46 [[0, 1], [2], [3]] : tensor<2x4x3x32xbf16> into tensor<8x3x32xbf16>
    %collapsed_26 = tensor.collapse_shape %transposed_24 [[0, 1], [2], [3]] : tensor<2x4x32x3xbf16> into tensor<8x32x3xbf16>
    %56 = tensor.empty() : tensor<8x3x3xf32>
    %57 = linalg.fill ins(%cst : f32) outs(%56 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %58 = linalg.batch_matmul ins(%collapsed_25, %collapsed_26 : tensor<8x3x32xbf16>, tensor<8x32x3xbf16>) outs(%57 : tensor<8x3x3xf32>) -> tensor<8x3x3xf32>
    %59 = tensor.empty() : tensor<8x3x3xbf16>
    %60 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%58 : tensor<8x3x3xf32>) outs(%59 : tensor<8x3x3xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<8x3x3xbf16>
    %expanded_27 = tensor.expand_shape %60 [[0, 1], [2], [3]] output_shape [2, 4, 3, 3] : tensor<8x3x3xbf16> into tensor<2x4x3x3xbf16>
    %61 = tensor.empty() : tensor<2x4x3x3xbf16>
    %62 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_27 : tensor<2x4x3x3xbf16>) outs(%61 : tensor<2x4x3x3xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %88 = arith.truncf %cst_2 : f64 to bf16
      %89 = arith.mulf %in, %88 : bf16
      linalg.yield %89 : bf16
    } -> tensor<2x4x3x3xbf16>
    %63 = tensor.empty() : tensor<2x4x3x3xf32>
    %64 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%62 : tensor<2x4x3x3xbf16>) outs(%63 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %88 = arith.extf %in : bf16 to f32
      linalg.yield %88 : f32
    } -> tensor<2x4x3x3xf32>
    %65 = tensor.empty() : tensor<2x4x3xi64>
    %66 = linalg.fill ins(%c0_i64 : i64) outs(%65 : tensor<2x4x3xi64>) -> tensor<2x4x3xi64>
    %67 = tensor.empty() : tensor<2x4x3xf32>
    %68 = linalg.fill ins(%cst_0 : f32) outs(%67 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    %69:2 = linalg.generic {indexing_maps = [#map1, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%64 : tensor<2x4x3x3xf32>) outs(%68, %66 : tensor<2x4x3xf32>, tensor<2x4x3xi64>) {
    ^bb0(%in: f32, %out: f32, %out_36: i64):
      %88 = linalg.index 3 : index
      %89 = arith.index_cast %88 : index to i64
      %90 = arith.maximumf %in, %out : f32
      %91 = arith.cmpf ogt, %in, %out : f32
      %92 = arith.select %91, %89, %out_36 : i64
      linalg.yield %90, %92 : f32, i64
    } -> (tensor<2x4x3xf32>, tensor<2x4x3xi64>)
    %expanded_28 = tensor.expand_shape %69#0 [[0], [1], [2, 3]] output_shape [2, 4, 3, 1] : tensor<2x4x3xf32> into tensor<2x4x3x1xf32>
    %70 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%64, %expanded_28 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%63 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %88 = arith.subf %in, %in_36 : f32
      linalg.yield %88 : f32
    } -> tensor<2x4x3x3xf32>
    %71 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%70 : tensor<2x4x3x3xf32>) outs(%63 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.exp %in : f32
      linalg.yield %88 : f32
    } -> tensor<2x4x3x3xf32>
    %72 = tensor.empty() : tensor<2x4x3x1xf32>
    %73 = linalg.fill ins(%cst : f32) outs(%72 : tensor<2x4x3x1xf32>) -> tensor<2x4x3x1xf32>
    %74 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%71 : tensor<2x4x3x3xf32>) outs(%73 : tensor<2x4x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %out : f32
      linalg.yield %88 : f32
    } -> tensor<2x4x3x1xf32>
    %75 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%71, %74 : tensor<2x4x3x3xf32>, tensor<2x4x3x1xf32>) outs(%63 : tensor<2x4x3x3xf32>) {
    ^bb0(%in: f32, %in_36: f32, %out: f32):
      %88 = arith.divf %in, %in_36 : f32
      linalg.yield %88 : f32
    } -> tensor<2x4x3x3xf32>
    %76 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%75 : tensor<2x4x3x3xf32>) outs(%61 : tensor<2x4x3x3xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<2x4x3x3xbf16>
    %collapsed_29 = tensor.collapse_shape %76 [[0, 1], [2], [3]] : tensor<2x4x3x3xbf16> into tensor<8x3x3xbf16>
    %collapsed_30 = tensor.collapse_shape %54 [[0, 1, 2], [3], [4]] : tensor<2x2x2x3x32xbf16> into tensor<8x3x32xbf16>
    %77 = tensor.empty() : tensor<8x3x32xf32>
    %78 = linalg.fill ins(%cst : f32) outs(%77 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %79 = linalg.batch_matmul ins(%collapsed_29, %collapsed_30 : tensor<8x3x3xbf16>, tensor<8x3x32xbf16>) outs(%78 : tensor<8x3x32xf32>) -> tensor<8x3x32xf32>
    %80 = tensor.empty() : tensor<8x3x32xbf16>
    %81 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel"]} ins(%79 : tensor<8x3x32xf32>) outs(%80 : tensor<8x3x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<8x3x32xbf16>
    %expanded_31 = tensor.expand_shape %81 [[0, 1], [2], [3]] output_shape [2, 4, 3, 32] : tensor<8x3x32xbf16> into tensor<2x4x3x32xbf16>
    %transposed_32 = linalg.transpose ins(%expanded_31 : tensor<2x4x3x32xbf16>) outs(%16 : tensor<2x3x4x32xbf16>) permutation = [0, 2, 1, 3] 
    %82 = tensor.empty() : tensor<128x8xbf16>
    %transposed_33 = linalg.transpose ins(%cst_1 : tensor<8x128xbf16>) outs(%82 : tensor<128x8xbf16>) permutation = [1, 0] 
    %collapsed_34 = tensor.collapse_shape %transposed_32 [[0, 1], [2, 3]] : tensor<2x3x4x32xbf16> into tensor<6x128xbf16>
    %83 = tensor.empty() : tensor<6x8xf32>
    %84 = linalg.fill ins(%cst : f32) outs(%83 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %85 = linalg.matmul ins(%collapsed_34, %transposed_33 : tensor<6x128xbf16>, tensor<128x8xbf16>) outs(%84 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %86 = tensor.empty() : tensor<6x8xbf16>
    %87 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%85 : tensor<6x8xf32>) outs(%86 : tensor<6x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %88 = arith.truncf %in : f32 to bf16
      linalg.yield %88 : bf16
    } -> tensor<6x8xbf16>
    %expanded_35 = tensor.expand_shape %87 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xbf16> into tensor<2x3x8xbf16>
    return %expanded_35 : tensor<2x3x8xbf16>
  }
}

{-#

#-}
