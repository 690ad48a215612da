/* Stands in for MLIR's GPU runtime. It prints each launch: the grid, the block,
 * and the low word of each argument. */

#include <stdint.h>
#include <stdio.h>

void *mgpuModuleLoad(void *code, size_t size) { return size ? code : NULL; }
/* PTX that is not optimised would be slow. */
void *mgpuModuleLoadJIT(void *code, int level) { return level ? code : NULL; }
void mgpuModuleUnload(void *module) { (void)module; }
void *mgpuModuleGetFunction(void *module, char *name) {
  return module ? name : NULL;
}
void *mgpuStreamCreate(void) { return NULL; }
void mgpuStreamSynchronize(void *stream) { (void)stream; }
void mgpuStreamDestroy(void *stream) { (void)stream; }

void mgpuLaunchKernel(const char *name, long gridX, long gridY, long gridZ,
                      long blockX, long blockY, long blockZ, int shared,
                      void *stream, uint32_t **arguments, void **extra,
                      size_t count) {
  (void)shared, (void)stream, (void)extra;
  printf("%s %ld %ld %ld %ld %ld %ld", name, gridX, gridY, gridZ, blockX,
         blockY, blockZ);
  for (size_t index = 0; index < count; ++index)
    printf(" %u", *arguments[index]);
  printf("\n");
}
