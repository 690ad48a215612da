/* A stand-in for HIP or the CUDA driver, defined against the real declarations.
   Include it after the launchers. It runs nothing, and records every call. */

#include <assert.h>
#include <stdlib.h>

typedef struct {
  const void *image;
  const char *name;
  int device;
} Module;

typedef struct {
  Module module;
  void *stream;
  size_t size;
  unsigned grid[3], block[3];
  int starts_early;
  unsigned char arguments[4096];
} Record;

static __thread Record last;
static __thread int current_device;
static int loads, unloads, launches;
/* What the next calls return. */
static int load_error, lookup_error, launch_error;
/* Lets a test hold threads inside a load. */
static void (*during_load)(void);

static int load(void *module, const void *image) {
  if (load_error)
    return load_error;
  if (during_load)
    during_load();
  Module *loaded = (Module *)calloc(1, sizeof(Module));
  loaded->image = image;
  loaded->device = current_device;
  memcpy(module, &loaded, sizeof loaded);
  __atomic_add_fetch(&loads, 1, __ATOMIC_RELAXED);
  return 0;
}

static int look_up(void *function, void *module, const char *name) {
  if (lookup_error)
    return lookup_error;
  ((Module *)module)->name = name;
  memcpy(function, &module, sizeof module);
  return 0;
}

static int unload(void *module) {
  free(module);
  __atomic_add_fetch(&unloads, 1, __ATOMIC_RELAXED);
  return 0;
}

#ifdef CUDA_VERSION
#define PARAM(name) CU_LAUNCH_PARAM_##name
#else
#define PARAM(name) HIP_LAUNCH_PARAM_##name
#endif

static int launch(void *function, unsigned gx, unsigned gy, unsigned gz,
                  unsigned bx, unsigned by, unsigned bz, unsigned shared,
                  void *stream, void **pointers, void **extra, int early) {
  assert(gx && gy && gz && gx <= INT32_MAX && gy <= 65535 && gz <= 65535);
  assert((uint64_t)gx * bx <= UINT32_MAX && shared == 0 && !pointers);
  assert(extra[0] == PARAM(BUFFER_POINTER) && extra[2] == PARAM(BUFFER_SIZE) &&
         extra[4] == PARAM(END));
  Record record = {*(Module *)function,
                   stream,
                   *(size_t *)extra[3],
                   {gx, gy, gz},
                   {bx, by, bz},
                   early,
                   {0}};
  memcpy(record.arguments, extra[1], record.size);
  last = record;
  __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
  return launch_error;
}

#ifdef CUDA_VERSION
typedef CUresult Error;
typedef CUstream Stream;
typedef CUfunction Function;
#define INVALID CUDA_ERROR_INVALID_VALUE

Error cuLibraryLoadData(CUlibrary *library, const void *image,
                        CUjit_option *jit, void **jit_values,
                        unsigned jit_count, CUlibraryOption *options,
                        void **values, unsigned count) {
  assert(!jit && !jit_values && !jit_count && !options && !values && !count);
  return (Error)load(library, image);
}
Error cuLibraryGetKernel(CUkernel *kernel, CUlibrary library,
                         const char *name) {
  return (Error)look_up(kernel, library, name);
}
static int context_loads;
Error cuKernelGetFunction(Function *function, CUkernel kernel) {
  *function = (Function)kernel;
  ++context_loads;
  return CUDA_SUCCESS;
}
Error cuLibraryUnload(CUlibrary library) { return (Error)unload(library); }
Error cuLaunchKernelEx(const CUlaunchConfig *c, Function function,
                       void **pointers, void **extra) {
  int early = 0;
  for (unsigned i = 0; i < c->numAttrs; ++i) {
    assert(c->attrs[i].id ==
           CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    early = c->attrs[i].value.programmaticStreamSerializationAllowed;
  }
  return (Error)launch(function, c->gridDimX, c->gridDimY, c->gridDimZ,
                       c->blockDimX, c->blockDimY, c->blockDimZ,
                       c->sharedMemBytes, c->hStream, pointers, extra, early);
}
#else
typedef hipError_t Error;
typedef hipStream_t Stream;
typedef hipFunction_t Function;
#define INVALID hipErrorInvalidValue

Error hipGetDevice(int *device) {
  *device = current_device;
  return current_device < 0 ? hipErrorNoDevice : hipSuccess;
}
Error hipModuleLoadData(hipModule_t *module, const void *image) {
  return (Error)load(module, image);
}
Error hipModuleGetFunction(Function *function, hipModule_t module,
                           const char *name) {
  return (Error)look_up(function, module, name);
}
Error hipModuleUnload(hipModule_t module) { return (Error)unload(module); }
Error hipModuleLaunchKernel(Function function, unsigned gx, unsigned gy,
                            unsigned gz, unsigned bx, unsigned by, unsigned bz,
                            unsigned shared, Stream stream, void **pointers,
                            void **extra) {
  return (Error)launch(function, gx, gy, gz, bx, by, bz, shared, stream,
                       pointers, extra, 0);
}
#endif
