// Lets the next kernel of its stream start at once, and writes ones only a
// millisecond later.

extern "C" __global__ void write_late(float *x) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (long long start = clock64(); clock64() - start < 2000000;)
    ;
  x[threadIdx.x] = 1;
}
