func.func @modulate(%x: tensor<2x3x8xf32>, %scale: tensor<2x8xf32>)
    -> tensor<2x3x8xf32> {
  %empty = tensor.empty() : tensor<2x3x8xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(b, t, c) -> (b, t, c)>,
                       affine_map<(b, t, c) -> (b, c)>,
                       affine_map<(b, t, c) -> (b, t, c)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %scale : tensor<2x3x8xf32>, tensor<2x8xf32>)
      outs(%empty : tensor<2x3x8xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %product = arith.mulf %a, %b : f32
    linalg.yield %product : f32
  } -> tensor<2x3x8xf32>
  return %y : tensor<2x3x8xf32>
}
