// A matmul and its SiLU. lw-outline makes a kernel of the second.
!matrix = tensor<64x64xf32>
func.func @mlp(%x: !matrix, %weights: !matrix) -> !matrix {
  %zero = arith.constant dense<0.0> : !matrix
  %one = arith.constant dense<1.0> : !matrix
  %gate = linalg.matmul ins(%x, %weights : !matrix, !matrix) outs(%zero : !matrix) -> !matrix
  %negated = arith.negf %gate : !matrix
  %decay = math.exp %negated : !matrix
  %divisor = arith.addf %decay, %one : !matrix
  %y = arith.divf %gate, %divisor : !matrix
  return %y : !matrix
}
