/* Builds StarReLU, scale * relu(x)^2 + bias, and writes it to the current
 * folder for an AMD GPU and for a Tenstorrent chip. */

#include <lanewise/emit/capi/Lanewise.h>

#include <stdio.h>

static LwKernel *buildStarRelu(LwStatus *status) {
  LwBuilder *b = lwBuilderCreate("star_relu", NULL);
  LwView x = lwInput(b, "x", "bf16");
  LwView y = lwOutput(b, "y", "bf16");
  LwValue relu = lwBinary(b, LW_MAX, lwLoad(b, x, 0), lwConstant(b, 0));
  LwValue square = lwBinary(b, LW_MUL, relu, relu);
  LwValue scale = lwScalar(b, "scale", "f32");
  LwValue bias = lwScalar(b, "bias", "f32");
  lwStore(b, y, 0, lwTernary(b, LW_FMA, scale, square, bias));
  LwKernel *kernel = lwBuilderFinish(b, status);
  lwBuilderDestroy(b);
  return kernel;
}

static int save(const LwBytes *bytes, const char *path) {
  FILE *file = fopen(path, "wb");
  int written = file && fwrite(lwBytesData(bytes), lwBytesSize(bytes), 1, file);
  if ((file && fclose(file) != 0) || !written) {
    perror(path);
    return 0;
  }
  return 1;
}

int main(void) {
  LwStatus *status = lwStatusCreate();
  LwKernel *kernel = buildStarRelu(status);
  LwCompiled *amd = lwCompile(kernel, "gfx942", status);
  LwCompiled *tensix = lwCompile(kernel, "wormhole", status);
  LwBytes *hsaco = lwEmit(amd, "hsaco", NULL, status);
  LwBytes *header = lwEmit(tensix, "header", NULL, status);
  int ok = lwStatusCode(status) == LW_OK; /* One check covers all the calls. */
  if (!ok)
    fprintf(stderr, "%s\n", lwStatusMessage(status));
  ok = ok && save(hsaco, "star_relu.hsaco") &&
       save(header, "ckernel_sfpu_star_relu.h");

  lwBytesDestroy(header);
  lwBytesDestroy(hsaco);
  lwCompiledDestroy(tensix);
  lwCompiledDestroy(amd);
  lwKernelDestroy(kernel);
  lwStatusDestroy(status);
  return ok ? 0 : 1;
}
