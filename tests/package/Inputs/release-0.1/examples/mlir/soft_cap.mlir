// Scalar code of a host's own, with a function that the recipes expand.
func.func @soft_cap(%x: f32, %cap: f32) -> f32 {
  %0 = arith.divf %x, %cap : f32
  %1 = math.tanh %0 : f32
  %2 = arith.mulf %1, %cap : f32
  return %2 : f32
}
