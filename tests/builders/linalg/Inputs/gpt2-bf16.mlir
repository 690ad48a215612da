#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @model(%arg0: tensor<2x3x8xbf16>) -> tensor<2x3x8xbf16> {
    %c3_i64 = arith.constant 3 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<torch_tensor_32_8_torch.bfloat16> : tensor<32x8xbf16>
    %cst_1 = arith.constant dense_resource<torch_tensor_8_torch.bfloat16> : tensor<8xbf16>
    %cst_2 = arith.constant 0.79788456080286541 : f64
    %cst_3 = arith.constant 4.471500e-02 : f64
    %cst_4 = arith.constant dense_resource<torch_tensor_8_32_torch.bfloat16> : tensor<8x32xbf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_32_torch.bfloat16> : tensor<32xbf16>
    %cst_6 = arith.constant 5.000000e-01 : bf16
    %cst_7 = arith.constant 1.000000e+00 : bf16
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<2x3x8xbf16> into tensor<6x8xbf16>
    %0 = tensor.empty() : tensor<32xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<32xbf16>) outs(%0 : tensor<32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<32xf32>
    %2 = tensor.empty() : tensor<6x8xf32>
    %3 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<6x8xbf16>) outs(%2 : tensor<6x8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<6x8xf32>
    %4 = tensor.empty() : tensor<8x32xf32>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_4 : tensor<8x32xbf16>) outs(%4 : tensor<8x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<8x32xf32>
    %6 = tensor.empty() : tensor<6x32xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%6 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %8 = linalg.matmul ins(%3, %5 : tensor<6x8xf32>, tensor<8x32xf32>) outs(%7 : tensor<6x32xf32>) -> tensor<6x32xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%8, %1 : tensor<6x32xf32>, tensor<32xf32>) outs(%6 : tensor<6x32xf32>) {
    ^bb0(%in: f32, %in_10: f32, %out: f32):
      %31 = arith.addf %in, %in_10 : f32
      linalg.yield %31 : f32
    } -> tensor<6x32xf32>
    %10 = tensor.empty() : tensor<6x32xbf16>
    %11 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%9 : tensor<6x32xf32>) outs(%10 : tensor<6x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %31 = arith.truncf %in : f32 to bf16
      linalg.yield %31 : bf16
    } -> tensor<6x32xbf16>
    %expanded = tensor.expand_shape %11 [[0, 1], [2]] output_shape [2, 3, 32] : tensor<6x32xbf16> into tensor<2x3x32xbf16>
    %12 = tensor.empty() : tensor<2x3x32xbf16>
    %13 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = arith.mulf %in, %cst_6 : bf16
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %14 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = math.fpowi %in, %c3_i64 : bf16, i64
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %15 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14 : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = arith.truncf %cst_3 : f64 to bf16
      %32 = arith.mulf %in, %31 : bf16
      linalg.yield %32 : bf16
    } -> tensor<2x3x32xbf16>
    %16 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %15 : tensor<2x3x32xbf16>, tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_10: bf16, %out: bf16):
      %31 = arith.addf %in, %in_10 : bf16
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %17 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = arith.truncf %cst_2 : f64 to bf16
      %32 = arith.mulf %in, %31 : bf16
      linalg.yield %32 : bf16
    } -> tensor<2x3x32xbf16>
    %18 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17 : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = math.tanh %in : bf16
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %19 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18 : tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %31 = arith.addf %in, %cst_7 : bf16
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %20 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %19 : tensor<2x3x32xbf16>, tensor<2x3x32xbf16>) outs(%12 : tensor<2x3x32xbf16>) {
    ^bb0(%in: bf16, %in_10: bf16, %out: bf16):
      %31 = arith.mulf %in, %in_10 : bf16
      linalg.yield %31 : bf16
    } -> tensor<2x3x32xbf16>
    %collapsed_8 = tensor.collapse_shape %20 [[0, 1], [2]] : tensor<2x3x32xbf16> into tensor<6x32xbf16>
    %21 = tensor.empty() : tensor<8xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_1 : tensor<8xbf16>) outs(%21 : tensor<8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<8xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed_8 : tensor<6x32xbf16>) outs(%6 : tensor<6x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<6x32xf32>
    %24 = tensor.empty() : tensor<32x8xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_0 : tensor<32x8xbf16>) outs(%24 : tensor<32x8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %31 = arith.extf %in : bf16 to f32
      linalg.yield %31 : f32
    } -> tensor<32x8xf32>
    %26 = linalg.fill ins(%cst : f32) outs(%2 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %27 = linalg.matmul ins(%23, %25 : tensor<6x32xf32>, tensor<32x8xf32>) outs(%26 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%27, %22 : tensor<6x8xf32>, tensor<8xf32>) outs(%2 : tensor<6x8xf32>) {
    ^bb0(%in: f32, %in_10: f32, %out: f32):
      %31 = arith.addf %in, %in_10 : f32
      linalg.yield %31 : f32
    } -> tensor<6x8xf32>
    %29 = tensor.empty() : tensor<6x8xbf16>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<6x8xf32>) outs(%29 : tensor<6x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %31 = arith.truncf %in : f32 to bf16
      linalg.yield %31 : bf16
    } -> tensor<6x8xbf16>
    %expanded_9 = tensor.expand_shape %30 [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xbf16> into tensor<2x3x8xbf16>
    return %expanded_9 : tensor<2x3x8xbf16>
  }
}

{-#

#-}
