/* The C API, for C99 and later.
 *
 * Errors stick. An LwStatus keeps the first error, and a call that is given a
 * failed one does nothing and returns NULL. So does a call that is given a NULL
 * handle. Make any number of calls, then check once. A status may be NULL if
 * the cause is of no interest. Nothing throws, exits or prints.
 *
 * A function that returns a non-const pointer gives the caller a new object,
 * to be passed to its Destroy function; all of those accept NULL. No object
 * depends on another, and strings that are passed in are copied. A returned
 * string lives as long as the object that it came from.
 *
 * Any number of threads may share an LwKernel or an LwLoaded. Every other
 * object is for one thread at a time. */

#ifndef LANEWISE_EMIT_CAPI_LANEWISE_H
#define LANEWISE_EMIT_CAPI_LANEWISE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *lwVersion(void);

/* What the command takes as name=value. A list of them is NULL, or ends in an
 * entry whose name is NULL. */
typedef struct LwKey {
  const char *name;
  const char *value;
} LwKey;

/* Errors. */

typedef struct LwStatus LwStatus;

typedef int32_t LwCode;
enum {
  LW_OK,
  LW_INVALID_ARGUMENT,
  LW_TYPE_MISMATCH,
  LW_NULL_VALUE,
  LW_FOREIGN_VALUE,
  LW_DUPLICATE_NAME,
  LW_USE_AFTER_FINISH,
  /* Valid input that the chosen target cannot do. */
  LW_UNSUPPORTED,
  LW_IO_ERROR,
  /* A fault in Lanewise, or no more memory. */
  LW_INTERNAL
};

LwStatus *lwStatusCreate(void);
void lwStatusDestroy(LwStatus *status);
void lwStatusClear(LwStatus *status);
/* LW_NULL_VALUE for NULL. */
LwCode lwStatusCode(const LwStatus *status);
/* These strings are never NULL, and last until the status is cleared. */
const char *lwStatusMessage(const LwStatus *status);
/* Where a builder was misused, if LW_HERE said so; otherwise "" and 0. */
const char *lwStatusFile(const LwStatus *status);
uint32_t lwStatusLine(const LwStatus *status);

/* Kernels. */

typedef struct LwKernel LwKernel;

/* A kernel of the library, or the one in a .json or .mlir file. */
LwKernel *lwKernelLoad(const char *nameOrPath, const LwKey *keys,
                       LwStatus *status);
/* From a spec, such as {"kernel": "rope", "head_dim": 128}. */
LwKernel *lwKernelFromSpec(const char *json, LwStatus *status);
/* From MLIR text: an lw.kernel, or a function of linalg. */
LwKernel *lwKernelFromMlir(const char *text, const LwKey *keys,
                           LwStatus *status);
/* The backward kernel. The keys are `summed`, `gradients` and `no_gradient`. */
LwKernel *lwKernelBackwardWith(const LwKernel *kernel, const LwKey *keys,
                               LwStatus *status);
void lwKernelDestroy(LwKernel *kernel);
const char *lwKernelName(const LwKernel *kernel);
const char *lwKernelIr(const LwKernel *kernel);

/* Compiling. Targets and formats are named as on the command line. */

typedef struct LwCompiled LwCompiled;
typedef struct LwBytes LwBytes;

LwCompiled *lwCompile(const LwKernel *kernel, const char *target,
                      LwStatus *status);
void lwCompiledDestroy(LwCompiled *compiled);
/* `scalars` gives run-time values, which only the format "words" holds. */
LwBytes *lwEmit(LwCompiled *compiled, const char *format, const LwKey *scalars,
                LwStatus *status);

/* About the code that has been emitted so far, one on each line. */
LwBytes *lwCompiledWarnings(const LwCompiled *compiled, LwStatus *status);

/* A zero byte follows the data, so text is a C string. */
const char *lwBytesData(const LwBytes *bytes);
size_t lwBytesSize(const LwBytes *bytes);
void lwBytesDestroy(LwBytes *bytes);

/* Tensors: dense, row-major and little-endian, in the host's memory. */

/* A list of them is NULL, or ends in an entry whose name is NULL. `type` is
 * spelled as for the key dtype, and `bytes` is the size of `data`. */
typedef struct LwTensor {
  const char *name;
  const char *type;
  size_t rank;
  const int64_t *shape;
  const void *data;
  size_t bytes;
} LwTensor;

/* Owns some tensors. */
typedef struct LwTensors LwTensors;

/* In the order of their names. */
const LwTensor *lwTensorsList(const LwTensors *tensors);
/* NULL if there is none. */
const LwTensor *lwTensorsFind(const LwTensors *tensors, const char *name);
void lwTensorsDestroy(LwTensors *tensors);

/* What a RoPE of the library reads, in its target's layout. `positions` is
 * [axes, rows], or NULL for 0 to rows - 1 on every axis. */
LwTensors *lwRopeTables(const LwCompiled *rope, const int64_t *positions,
                        int32_t axes, int64_t rows, LwStatus *status);

/* Running and checking, for any target and with no accelerator. */

typedef struct LwRunner LwRunner;

LwRunner *lwRunnerLoad(const LwKernel *kernel, const char *target,
                       LwStatus *status);
void lwRunnerDestroy(LwRunner *runner);
/* Gives the outputs, and changed copies of what is changed in place. */
LwTensors *lwRun(LwRunner *runner, const LwTensor *inputs, const LwKey *scalars,
                 LwStatus *status);
/* What the last run ignored, one on each line. */
LwBytes *lwRunnerWarnings(const LwRunner *runner, LwStatus *status);

/* The report of `lanewise check --json`. An error means that the check could
 * not run. `passed` may be NULL. */
LwBytes *lwCheck(const LwKernel *kernel, const char *target, int *passed,
                 LwStatus *status);

/* Launching on the CPU or a GPU, on the host's own memory. */

/* A list of them is NULL, or ends in an entry whose name is NULL. `strides`
 * count elements, and NULL stands for a dense, row-major tensor. */
typedef struct LwTensorRef {
  const char *name;
  const char *type;
  size_t rank;
  const int64_t *shape;
  const int64_t *strides;
  void *data;
} LwTensorRef;

/* A scalar, in a list like those above. Set `value`, or else `whole`, which
 * holds all 64 bits of a seed. */
typedef struct LwNumber {
  const char *name;
  double value;
  uint64_t whole;
} LwNumber;

typedef struct LwLoaded LwLoaded;
typedef struct LwOutputs LwOutputs;

/* A GPU's `device` must be the current one whenever the result is used.
 * `driver` is a shared library, or NULL for the vendor's usual one. */
LwLoaded *lwLoadedCreate(const LwKernel *kernel, const char *target, int device,
                         const char *driver, LwStatus *status);
void lwLoadedDestroy(LwLoaded *loaded);

/* The outputs that the host must allocate for these inputs. */
LwOutputs *lwOutputsFor(const LwLoaded *loaded, const LwTensorRef *inputs,
                        LwStatus *status);
/* In the order of their names. Their `data` is NULL. */
const LwTensorRef *lwOutputsList(const LwOutputs *outputs);
/* Whether a launch may leave some of its elements as they were. */
int lwOutputHasGaps(const LwOutputs *outputs, const char *name);
void lwOutputsDestroy(LwOutputs *outputs);

/* The bytes of workspace that a launch on these tensors needs; 0 on failure. */
uint64_t lwWorkspaceFor(const LwLoaded *loaded, const LwTensorRef *tensors,
                        LwStatus *status);

/* `tensors` has the inputs and the outputs, with any strides. A GPU's launch is
 * queued on `stream`. The CPU's uses at most `threads` threads. A GPU's launch
 * with sums needs a `workspace` on the device; others take NULL and 0. */
LwCode lwLaunch(const LwLoaded *loaded, const LwTensorRef *tensors,
                const LwNumber *scalars, void *stream, unsigned threads,
                void *workspace, uint64_t workspaceBytes, LwStatus *status);

/* The kernels that a language model needs. */

typedef struct LwModel LwModel;

/* From the text of a Hugging Face config.json. `keys` override what it says. A
 * RoPE key that is not understood is an error, unless the key `ignore` or
 * `read_as` names it. With the key `strict`, so is every warning. */
LwModel *lwModelRead(const char *config, const LwKey *keys, LwStatus *status);
void lwModelDestroy(LwModel *model);
size_t lwModelKernelCount(const LwModel *model);
LwKernel *lwModelKernel(const LwModel *model, size_t index, LwStatus *status);
/* What `lanewise model --json` gives: each value's source, and the warnings. */
LwBytes *lwModelJson(const LwModel *model, LwStatus *status);

/* Building. A builder keeps its own first error until lwBuilderFinish. After
 * one, and for a NULL builder, calls give null values and views. */

typedef struct LwBuilder LwBuilder;

/* These belong to their builder, and are null if `builder` is 0. */
typedef struct LwValue {
  uint64_t builder;
  uint32_t index;
} LwValue;
typedef struct LwView {
  uint64_t builder;
  uint32_t index;
} LwView;

/* The keys are those that every kernel takes, such as accuracy and backward,
 * and `width`, which fixes the number of columns. */
LwBuilder *lwBuilderCreate(const char *name, const LwKey *keys);
/* The builder must still be destroyed. */
LwKernel *lwBuilderFinish(LwBuilder *builder, LwStatus *status);
void lwBuilderDestroy(LwBuilder *builder);
LwCode lwBuilderCode(const LwBuilder *builder);

/* Sets the place that errors are blamed on from now on, and returns `builder`.
 * Write LW_HERE(b) for b in a call. */
LwBuilder *lwBuilderAt(LwBuilder *builder, const char *file, uint32_t line);
#define LW_HERE(builder) lwBuilderAt(builder, __FILE__, __LINE__)

/* Views become the kernel's arguments in the order declared. This declares any
 * view, spelled as in the IR:
 * "output \"scale\" : f32 by group<128>". */
LwView lwDeclareText(LwBuilder *builder, const char *view);

/* Plain views, indexed by element. `type` is spelled as for the key dtype:
 * "bf16", "f32". */
LwView lwInput(LwBuilder *builder, const char *name, const char *type);
LwView lwOutput(LwBuilder *builder, const char *name, const char *type);

LwValue lwLoad(LwBuilder *builder, LwView view, uint32_t part);
void lwStore(LwBuilder *builder, LwView view, uint32_t part, LwValue value);
/* Stores the high 16 bits to a bf16 view, instead of rounding. */
void lwStoreTruncated(LwBuilder *builder, LwView view, uint32_t part,
                      LwValue value);

LwValue lwConstant(LwBuilder *builder, double value);
LwValue lwInteger(LwBuilder *builder, int32_t value);
LwValue lwBoolean(LwBuilder *builder, int value);
/* A run-time "f32" or "i32". */
LwValue lwScalar(LwBuilder *builder, const char *name, const char *type);
/* One that callers keep from `min` to `max`. `defaultValue` may be NULL. */
LwValue lwBoundedScalar(LwBuilder *builder, const char *name, const char *type,
                        double min, double max, const double *defaultValue);

typedef int32_t LwRng;
enum { LW_THREEFRY, LW_PHILOX, LW_HARDWARE };

/* An i32 of 16 random bits, or 31 from LW_HARDWARE. */
LwValue lwRandom(LwBuilder *builder, LwRng rng, uint32_t stream);
/* x / (1 - p) where kept, and +0 elsewhere. `kept` may be NULL. */
LwValue lwDropout(LwBuilder *builder, LwValue x, LwValue p, LwRng rng,
                  uint32_t stream, LwValue *kept);
typedef int32_t LwCombiner;
enum { LW_REDUCE_ADD, LW_REDUCE_MAX, LW_REDUCE_MIN };
typedef int32_t LwScope;
enum { LW_OVER_ROW, LW_OVER_HEAD, LW_OVER_GROUP, LW_OVER_HEADS };

/* Every column of the scope gets the result. `columns` is the size of a group,
 * and 0 for another scope. */
LwValue lwReduce(LwBuilder *builder, LwCombiner combiner, LwValue x,
                 LwScope scope, int64_t columns);

/* Made of such reductions. The variance divides by the number of columns. */
LwValue lwVariance(LwBuilder *builder, LwValue x, LwScope scope,
                   int64_t columns);
LwValue lwSoftmax(LwBuilder *builder, LwValue x, LwScope scope,
                  int64_t columns);
LwValue lwLogSoftmax(LwBuilder *builder, LwValue x, LwScope scope,
                     int64_t columns);
LwValue lwLogSumExp(LwBuilder *builder, LwValue x, LwScope scope,
                    int64_t columns);

/* The index of the current column, as an i32. */
LwValue lwColumn(LwBuilder *builder);
/* Whether the view has the current column. */
LwValue lwCovers(LwBuilder *builder, LwView view);

/* x, which may be computed with this relative error whatever uses it. */
LwValue lwTolerate(LwBuilder *builder, LwValue x, double relativeError);

/* x, which differentiation treats as a constant. */
LwValue lwDetach(LwBuilder *builder, LwValue x);

/* What is left of x / y, with the sign of x, or with that of y. */
LwValue lwFmod(LwBuilder *builder, LwValue x, LwValue y);
LwValue lwRemainder(LwBuilder *builder, LwValue x, LwValue y);

LwValue lwSigmoidViaExp2(LwBuilder *builder, LwValue x);
LwValue lwTanhViaExp2(LwBuilder *builder, LwValue x);

typedef int32_t LwOperator;
enum {
  /* On two f32 or two i32. */
  LW_ADD,
  LW_SUB,
  LW_EQUAL,
  LW_NOT_EQUAL,
  LW_LESS,
  LW_LESS_EQUAL,
  LW_GREATER,
  LW_GREATER_EQUAL,
  /* On f32. */
  LW_MUL,
  LW_DIV,
  LW_FMA,
  LW_NEG,
  LW_ABS,
  LW_COPY_SIGN,
  LW_MIN,
  LW_MAX,
  LW_MIN_NUM,
  LW_MAX_NUM,
  LW_ROUND_TO_BF16 = 34,
  /* On two i32 or two booleans. */
  LW_AND,
  LW_OR,
  LW_XOR,
  /* On an i32, by a constant. */
  LW_SHIFT_LEFT,
  LW_SHIFT_RIGHT,
  LW_SHIFT_RIGHT_SIGNED,
  /* Between f32 and i32. */
  LW_BITCAST,
  LW_TO_FLOAT,
  LW_TO_INT,
  /* On a boolean, and two values of one type. */
  LW_SELECT,

/* The whole functions, on f32: LW_EXP, LW_TANH, LW_GELU and so on. */
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  LW_##NAME = (number),
#include "lanewise/ir/Functions.def"
};

LwValue lwUnary(LwBuilder *builder, LwOperator op, LwValue x);
LwValue lwBinary(LwBuilder *builder, LwOperator op, LwValue a, LwValue b);
LwValue lwTernary(LwBuilder *builder, LwOperator op, LwValue a, LwValue b,
                  LwValue c);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* LANEWISE_EMIT_CAPI_LANEWISE_H */
