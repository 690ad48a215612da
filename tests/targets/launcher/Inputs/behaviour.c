/* What launchers refuse, skip and report. Valid as C and as C++. */

#include "dropout.h"
#include "gated.h"
#include "launch.h"
#include "rope.h"

#include "runtime.h"

#include <math.h>
#include <pthread.h>

static char memory[64] __attribute__((aligned(16)));

#define LAUNCHES(call) EXPECT(call, 0, 1)
#define SKIPS(call) EXPECT(call, 0, 0)
#define REFUSES(call) EXPECT(call, INVALID, 0)
#define EXPECT(call, error, count)                                             \
  do {                                                                         \
    int before = launches;                                                     \
    assert((call) == (error));                                                 \
    assert(launches == before + (count));                                      \
  } while (0)

static Error dropout(const void *in, int64_t out_stride, int64_t rows,
                     int64_t width, float p, int32_t column_offset) {
  return lanewise_dropout_launch(in, 0, memory, out_stride, rows, width, p, 1,
                                 2, column_offset, NULL);
}

/* This one is built with aligned=true. */
static Error gated(const void *in, int64_t stride, int64_t width) {
  return lanewise_gated_launch(in, stride, memory, 64, 3, width, NULL);
}

static Error rope(void *k, int64_t k_heads, int64_t k_head_stride,
                  int64_t q_heads) {
  return lanewise_rope_launch(memory, 512, q_heads, 128, k, 512, k_heads,
                              k_head_stride, (float *)(void *)memory, 128, 8,
                              (int64_t *)(void *)memory, 0, 3, NULL);
}

static Error odd_names(int32_t size, float plan) {
  return lanewise_launch_launch((float *)(void *)memory, 8, memory, 8, 2, 8,
                                plan, size, NULL);
}

static void empty_work_touches_nothing(void) {
  SKIPS(dropout(NULL, 0, 0, 8, 0.5f, 0));
  SKIPS(dropout(NULL, 0, 8, 0, 0.5f, 0));
  SKIPS(rope(NULL, 0, 0, 0));
  assert(loads == 0);
}

static void errors_are_returned_and_not_remembered(void) {
  load_error = 2;
  EXPECT(gated(memory, 64, 32), (Error)2, 0);
  load_error = 0;
  lookup_error = 500;
  EXPECT(gated(memory, 64, 32), (Error)500, 0);
  assert(loads == 1 && unloads == 1);
  lookup_error = 0;
  launch_error = 719;
  EXPECT(gated(memory, 64, 32), (Error)719, 1);
  launch_error = 0;
  LAUNCHES(gated(memory, 64, 32));
  assert(loads == 2 && unloads == 1);
}

static void impossible_sizes_and_layouts_are_refused(void) {
  LAUNCHES(dropout(memory + 2, 7, 3, 7, 0.5f, 0));
  LAUNCHES(dropout(memory, -7, 3, 7, 0.5f, 0));
  LAUNCHES(dropout(memory, 0, 1, 7, 0.5f, 0));
  REFUSES(dropout(memory, 6, 3, 7, 0.5f, 0));
  REFUSES(dropout(memory, -6, 3, 7, 0.5f, 0));
  REFUSES(dropout(NULL, 7, 3, 7, 0.5f, 0));
  REFUSES(dropout(memory + 1, 7, 3, 7, 0.5f, 0));
  REFUSES(dropout(memory, 7, -1, 7, 0.5f, 0));
  REFUSES(dropout(memory, 7, 0, -1, 0.5f, 0));
  REFUSES(dropout(memory, 7, INT64_MAX, 7, 0.5f, 0));
  /* Each count is possible, but no grid holds their product. */
  const int64_t huge = (int64_t)1 << 47;
  REFUSES(dropout(memory, huge, huge, huge, 0.5f, 0));

  REFUSES(gated(memory + 2, 64, 32));
  REFUSES(gated(memory, 65, 32));
  REFUSES(gated(memory, 64, 31));

  LAUNCHES(rope(memory, 2, 128, 4));
  LAUNCHES(rope(NULL, 0, 0, 4));
  REFUSES(rope(NULL, 2, 128, 4));
  REFUSES(rope(memory, 2, 64, 4));
  REFUSES(rope(memory, -1, 128, 4));
}

static void scalars_keep_their_bounds(void) {
  LAUNCHES(dropout(memory, 8, 3, 8, 0, 32));
  LAUNCHES(dropout(memory, 8, 3, 8, 1, 64));
  REFUSES(dropout(memory, 8, 3, 8, 1.5f, 0));
  REFUSES(dropout(memory, 8, 3, 8, -0.1f, 0));
  REFUSES(dropout(memory, 8, 3, 8, NAN, 0));
  REFUSES(dropout(memory, 8, 3, 8, 0.5f, 16));

  LAUNCHES(odd_names(-2, 0.1f));
  LAUNCHES(odd_names(5, -FLT_MAX));
  REFUSES(odd_names(-3, 0));
  REFUSES(odd_names(6, 0));
  REFUSES(odd_names(0, 0.11f));
  REFUSES(odd_names(0, -INFINITY));
}

enum { THREADS = 8, DEVICES = 2 };
static pthread_barrier_t barrier;

static void meet(void) { pthread_barrier_wait(&barrier); }

static void *launch_on(void *device) {
  current_device = (int)(intptr_t)device;
  for (int i = 0; i < 3; ++i) {
    assert(lanewise_dropout_launch(memory, 8, memory, 8, 1, 8, 0, 0, 0, 0,
                                   (Stream)device) == 0);
    assert(last.stream == device && last.module.image == lanewise_dropout_code);
#ifndef CUDA_VERSION
    assert(last.module.device == current_device);
#endif
  }
  return NULL;
}

/* Every thread is inside its load before any of them finishes. */
static void racing_threads_keep_one_module(void) {
  int kept = loads - unloads;
  pthread_t threads[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  during_load = meet;
  for (intptr_t i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, launch_on, (void *)(i % DEVICES));
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  during_load = NULL;
#ifdef CUDA_VERSION
  assert(loads - unloads == kept + 1);
#else
  assert(loads - unloads == kept + DEVICES);
  current_device = -1;
  EXPECT(gated(memory, 64, 32), hipErrorNoDevice, 0);
  current_device = 256;
  EXPECT(gated(memory, 64, 32), hipErrorInvalidDevice, 0);
  current_device = 0;
#endif
}

static void loading_early_reaches_the_context(void) {
  Function function;
  assert(lanewise_gated_load(&function) == 0 && function);
#ifdef CUDA_VERSION
  assert(context_loads == 1);
#endif
}

int main(void) {
  empty_work_touches_nothing();
  errors_are_returned_and_not_remembered();
  racing_threads_keep_one_module();
  impossible_sizes_and_layouts_are_refused();
  scalars_keep_their_bounds();
  loading_early_reaches_the_context();
  return 0;
}
