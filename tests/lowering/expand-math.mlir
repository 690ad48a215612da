// RUN: lanewise-opt %s --lw-expand-math | FileCheck %s --implicit-check-not=lw.

// CHECK-LABEL: @every_function
// CHECK-NOT: math.{{exp|log|tanh|erf|rsqrt}}
// CHECK:     return
func.func @every_function(%x: vector<2x4xf32>) -> vector<2x4xf32> {
  %0 = math.exp %x : vector<2x4xf32>
  %1 = math.exp2 %0 : vector<2x4xf32>
  %2 = math.expm1 %1 : vector<2x4xf32>
  %3 = math.log %2 : vector<2x4xf32>
  %4 = math.log1p %3 : vector<2x4xf32>
  %5 = math.tanh %4 : vector<2x4xf32>
  %6 = math.erf %5 : vector<2x4xf32>
  %7 = math.erfc %6 : vector<2x4xf32>
  %8 = math.rsqrt %7 : vector<2x4xf32>
  return %8 : vector<2x4xf32>
}

// CHECK-LABEL: @narrow_type
// CHECK:      arith.extf %{{.*}} : bf16 to f32
// CHECK:      math.fma
// CHECK:      %[[Y:.*]] = arith.truncf %{{.*}} : f32 to bf16
// CHECK-NEXT: return %[[Y]]
func.func @narrow_type(%x: bf16) -> bf16 {
  %y = math.tanh %x : bf16
  return %y : bf16
}

// CHECK-LABEL: @nan_guard
// CHECK:     arith.cmpf uno
// CHECK-NOT: arith.cmpf uno
// CHECK:     return
func.func @nan_guard(%x: f32) -> (f32, f32) {
  %guarded = math.exp %x : f32
  %bare = math.exp %x fastmath<nnan> : f32
  return %guarded, %bare : f32, f32
}

// CHECK-LABEL: @left_alone
// CHECK-NEXT: math.exp %{{.*}} : f64
// CHECK-NEXT: math.exp %{{.*}} : tensor<?xf32>
// CHECK-NEXT: math.sin
func.func @left_alone(%wide: f64, %tensor: tensor<?xf32>, %x: f32)
    -> (f64, tensor<?xf32>, f32) {
  %0 = math.exp %wide : f64
  %1 = math.exp %tensor : tensor<?xf32>
  %2 = math.sin %x : f32
  return %0, %1, %2 : f64, tensor<?xf32>, f32
}

// The host's own sine is right for every angle, and needs no branch here.
// CHECK-LABEL: @waves
// CHECK-NEXT: math.sin
// CHECK-NEXT: math.cos
func.func @waves(%x: f32) -> f32 {
  %0 = math.sin %x : f32
  %1 = math.cos %0 : f32
  return %1 : f32
}
