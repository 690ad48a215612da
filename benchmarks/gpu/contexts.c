/* Launches one kernel from racing threads, each with its own context and
   stream, and again in new contexts once those are destroyed. */

#include "relu_f32.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                            \
  do {                                                                         \
    int error = (call);                                                        \
    if (error) {                                                               \
      fprintf(stderr, "%s: error %d\n", #call, error);                         \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

enum { THREADS = 3, WIDTH = 1001 };
static pthread_barrier_t ready;

static void *run(void *device) {
  CUcontext context;
#if CUDA_VERSION >= 13000
  CHECK(cuCtxCreate(&context, NULL, 0, (CUdevice)(intptr_t)device));
#else
  CHECK(cuCtxCreate(&context, 0, (CUdevice)(intptr_t)device));
#endif
  CUstream stream;
  CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  float values[WIDTH];
  for (int i = 0; i < WIDTH; ++i)
    values[i] = (float)(i % 2 ? i : -i);
  CUdeviceptr data;
  CHECK(cuMemAlloc(&data, sizeof values));
  CHECK(cuMemcpyHtoD(data, values, sizeof values));

  pthread_barrier_wait(&ready);
  CHECK(lanewise_relu_f32_launch((float *)data, WIDTH, (float *)data, WIDTH, 1,
                                 WIDTH, stream));
  CHECK(cuMemcpyDtoH(values, data, sizeof values));
  for (int i = 0; i < WIDTH; ++i)
    CHECK(values[i] != (float)(i % 2 ? i : 0));
  CHECK(cuCtxDestroy(context));
  return NULL;
}

int main(void) {
  int devices;
  CHECK(cuInit(0));
  CHECK(cuDeviceGetCount(&devices));
  pthread_barrier_init(&ready, NULL, THREADS);
  for (int round = 0; round < 2; ++round) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; ++i)
      CHECK(pthread_create(&threads[i], NULL, run, (void *)(i % devices)));
    for (int i = 0; i < THREADS; ++i)
      CHECK(pthread_join(threads[i], NULL));
  }
  return 0;
}
