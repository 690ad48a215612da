// silu(x + bias) for any number of rows, as a front end writes it in TOSA.
func.func @bias_silu(%x: tensor<?x4096xbf16> {lw.name = "x"},
                     %bias: tensor<1x4096xbf16> {lw.name = "bias"})
    -> tensor<?x4096xbf16> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.add %x, %bias
    : (tensor<?x4096xbf16>, tensor<1x4096xbf16>) -> tensor<?x4096xbf16>
  %gate = tosa.sigmoid %sum : (tensor<?x4096xbf16>) -> tensor<?x4096xbf16>
  %y = tosa.mul %sum, %gate, %shift
    : (tensor<?x4096xbf16>, tensor<?x4096xbf16>, tensor<1xi8>) -> tensor<?x4096xbf16>
  return %y : tensor<?x4096xbf16>
}
