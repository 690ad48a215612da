/* A stand-in for HIP or the CUDA driver, as a shared library. It also holds the
   kernel's C launcher, whose launch a test compares with the package's. */

#include "launcher.h"

#include "../../targets/launcher/Inputs/runtime.h"

#ifdef CUDA_VERSION
static __thread CUcontext context;

Error cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}
Error cuDevicePrimaryCtxRetain(CUcontext *primary, CUdevice device) {
  static char contexts[8];
  *primary = (CUcontext)&contexts[device];
  return CUDA_SUCCESS;
}
Error cuCtxGetCurrent(CUcontext *current) {
  *current = context;
  return CUDA_SUCCESS;
}
Error cuCtxSetCurrent(CUcontext current) {
  context = current;
  return CUDA_SUCCESS;
}
int has_context(void) { return context != 0; }
Error cuGetErrorName(Error error, const char **name) {
  *name =
      error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : 0;
  return *name ? CUDA_SUCCESS : INVALID;
}
#else
const char *hipGetErrorName(Error error) {
  return error == hipErrorIllegalAddress ? "hipErrorIllegalAddress"
                                         : "hipErrorUnknown";
}
#endif

int launch_from_c(void *x, int64_t x_stride, void *y, int64_t y_stride,
                  int64_t rows, int64_t width, float p, uint64_t seed,
                  void *stream) {
  return lanewise_silu_and_mul_launch(x, x_stride, y, y_stride, rows, width, p,
                                      seed, 0, 0, (Stream)stream);
}

/* All of this thread's last launch but the module. */
size_t copy_launch(char *bytes) {
  size_t size = (char *)(last.arguments + last.size) - (char *)&last.stream;
  memcpy(bytes, &last.stream, size);
  return size;
}

const void *last_image(void) { return last.module.image; }
int count_loads(void) { return loads; }
int count_launches(void) { return launches; }
void fail_launches(int error) { launch_error = error; }
