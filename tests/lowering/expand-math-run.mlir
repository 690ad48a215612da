// Runs the expansion through upstream's lowering and JIT alone.

// RUN: lanewise-opt %s --lw-expand-math \
// RUN:   | mlir-opt --convert-to-llvm \
// RUN:   | mlir-runner --entry-point-result=f32 | FileCheck %s

func.func @main() -> f32 {
  %x = arith.constant dense<[0.5, 2.0]> : vector<2xf32>
  %t = math.tanh %x : vector<2xf32>
  %e = math.exp %t : vector<2xf32>
  %bits = llvm.bitcast %e : vector<2xf32> to i64
  %low = arith.trunci %bits : i64 to i32
  %first = arith.bitcast %low : i32 to f32
  %y = math.log1p %first : f32
  // log(1 + exp(tanh(0.5))) = 0.95066566
  // CHECK: 9.50665{{[4-9]}}e-01
  return %y : f32
}
