module attributes {lw.version = 1 : i32} {
  lw.kernel @gelu_and_mul(
      input "x" : bf16 halves,
      input "bias" : bf16 halves by column,
      output "y" : e4m3fn,
      output "mask" : bool) {
    %cst = arith.constant 6.553600e+04 : f32
    %cst_0 = arith.constant 5.000000e-01 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %0 = lw.random threefry stream 0
    %1 = lw.scalar "p" default 5.000000e-01 min 0.000000e+00 max 1.000000e+00 : f32
    %2 = arith.mulf %1, %cst : f32
    %3 = arith.addf %2, %cst_0 : f32
    %4 = arith.fptosi %3 : f32 to i32
    %5 = arith.cmpi sge, %0, %4 : i32
    %6 = lw.load "x" : f32
    %7 = lw.load "bias" : f32
    %8 = arith.addf %6, %7 : f32
    %9 = lw.gelu %8
    %10 = lw.load "x"[1] : f32
    %11 = lw.load "bias"[1] : f32
    %12 = arith.addf %10, %11 : f32
    %13 = arith.mulf %9, %12 : f32
    %14 = arith.cmpf olt, %1, %cst_1 : f32
    %15 = arith.subf %cst_1, %1 : f32
    %16 = arith.divf %cst_1, %15 : f32
    %17 = arith.select %14, %16, %cst_2 : f32
    %18 = arith.mulf %13, %17 : f32
    %19 = arith.select %5, %18, %cst_2 : f32
    %20 = lw.scalar "scale" default 1.000000e+00 min 1.000000e-30 max 1.000000e+30 : f32
    %21 = arith.divf %cst_1, %20 : f32
    %22 = arith.mulf %19, %21 : f32
    lw.store %22, "y" : f32
    lw.store %5, "mask" : i1
  }
}
