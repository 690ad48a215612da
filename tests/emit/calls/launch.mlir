// In stock mlir-opt a call becomes gpu.launch_func. Upstream's passes and runner
// then launch it on a stand-in for the GPU, just as the manifest says.

// UNSUPPORTED: sanitized
// RUN: %{cc} -shared -fPIC %S/Inputs/runtime.c -o %t.so
// DEFINE: %{chip} =
// DEFINE: %{run} = mlir-opt --load-dialect-plugin=%{plugin} %s \
// DEFINE:     --pass-pipeline='builtin.module(lanewise-%{chip})' -o %t.mlir && \
// DEFINE:   FileCheck %s --check-prefixes=CHECK,%{chip} < %t.mlir && \
// DEFINE:   mlir-opt %t.mlir --pass-pipeline="$(cat %S/../../builders/linalg/Inputs/to-llvm.txt)" | \
// DEFINE:   %{runner} -shared-libs=%t.so -entry-point-result=void | \
// DEFINE:   %{python} %S/Inputs/check_launches.py %s %{chip}
// REDEFINE: %{chip} = gfx942
// RUN: %{run}
// REDEFINE: %{chip} = sm_90
// RUN: %{run}

// CHECK:     module attributes {gpu.container_module}
// gfx942:    gpu.binary @lanewise_k {{.*}}#rocdl.target<{{.*}}chip = "gfx942"{{.*}}bin = "\7FELF
// sm_90:     gpu.binary @lanewise_k {{.*}}#nvvm.target<{{.*}}chip = "sm_90"{{.*}}assembly = "{{.*}}.entry lanewise_k
// CHECK:     gpu.launch_func @lanewise_k::@lanewise_k
// CHECK-NOT: lw.

lw.kernel @k(input "x" : f32, output "y" : f32) {
  %x = lw.load "x" : f32
  %y = math.tanh %x : f32
  lw.store %y, "y" : f32
}

func.func @apply(%x: tensor<?x?xf32>, %rows: index, %width: index) -> tensor<?x?xf32> {
  %y = lw.call @k(%x, %x) sizes [1, %rows, 1, %width] strides [%width, 1000003]
    : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// The stand-in touches no memory, so the sizes can be large.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %many = arith.constant 70001 : index
  %x = tensor.empty(%c7, %c7) : tensor<?x?xf32>
  %small = call @apply(%x, %c7, %c7) : (tensor<?x?xf32>, index, index) -> tensor<?x?xf32>
  %none = call @apply(%x, %c0, %c7) : (tensor<?x?xf32>, index, index) -> tensor<?x?xf32>
  %large = call @apply(%x, %many, %many) : (tensor<?x?xf32>, index, index) -> tensor<?x?xf32>
  return
}
