/* host DRIVER TARGET: launches through the C API, on the stand-in for a GPU's
   driver. The stand-in must see what it sees from the kernel's C launcher. */

#include "lanewise/emit/capi/Lanewise.h"

#include <assert.h>
#include <string.h>

/* The stand-in has these. */
int launch_from_c(void *x, int64_t x_stride, void *y, int64_t y_stride,
                  int64_t rows, int64_t width, float p, uint64_t seed,
                  void *stream);
size_t copy_launch(char *bytes);
int count_loads(void);
void fail_launches(int error);

int main(int count, char **arguments) {
  static uint16_t x[48], y[20];
  static char ours[8192], theirs[8192], stream;
  const LwKey keys[] = {{"dropout", "true"}, {NULL, NULL}};
  const LwNumber scalars[] = {
      {"p", 0.25, 0}, {"seed", 0, UINT64_MAX - 2}, {NULL, 0, 0}};
  int64_t xShape[] = {0, 40}, xStrides[] = {48, 1}, yShape[] = {0, 20};
  /* Nothing is computed, so the outputs need only lie apart from the inputs. */
  void *far = (void *)((uintptr_t)y + ((uintptr_t)1 << 32));
  const LwTensorRef tensors[] = {{"x", "bf16", 2, xShape, xStrides, x},
                                 {"y", "bf16", 2, yShape, NULL, far},
                                 {NULL, NULL, 0, NULL, NULL, NULL}};
  assert(count == 3);
  LwStatus *status = lwStatusCreate();
  LwKernel *kernel = lwKernelLoad("silu_and_mul", keys, status);
  LwLoaded *loaded =
      lwLoadedCreate(kernel, arguments[2], 1, arguments[1], status);

  for (int64_t rows = 3; rows < 100000; rows *= 150) {
    xShape[0] = yShape[0] = rows;
    assert(lwLaunch(loaded, tensors, scalars, &stream, 1, NULL, 0, status) ==
           LW_OK);
    size_t size = copy_launch(ours);
    assert(launch_from_c(x, 48, far, 20, rows, 20, 0.25f, UINT64_MAX - 2,
                         &stream) == 0);
    assert(copy_launch(theirs) == size && memcmp(ours, theirs, size) == 0);
  }
  /* New sizes load nothing, and a new kind of strides loads once. */
  assert(count_loads() == 2);
  for (xStrides[1] = 2; xStrides[1] < 4; ++xStrides[1])
    assert(lwLaunch(loaded, tensors, scalars, NULL, 1, NULL, 0, status) ==
           LW_OK);
  assert(count_loads() == 3);

  fail_launches(700);
  assert(lwLaunch(loaded, tensors, scalars, NULL, 1, NULL, 0, status) ==
         LW_IO_ERROR);
  assert(strstr(lwStatusMessage(status), "error 700"));
  lwLoadedDestroy(loaded);
  lwKernelDestroy(kernel);
  lwStatusDestroy(status);
  return 0;
}
