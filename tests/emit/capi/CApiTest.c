/* The C API, from C99. */

#include "lanewise/emit/capi/Lanewise.h"

#include <stdio.h>
#include <string.h>

static int failures;
static LwStatus *status;

static void check(int holds, const char *claim, int line) {
  if (holds)
    return;
  printf("line %d: %s; the status says '%s'\n", line, claim,
         lwStatusMessage(status));
  ++failures;
}
#define CHECK(claim) check((claim) != 0, #claim, __LINE__)

static int holds(const char *text, const char *part) {
  return text && strstr(text, part);
}

/* Also clears the status. */
static int failedWith(LwCode code, const char *part) {
  int matches =
      lwStatusCode(status) == code && holds(lwStatusMessage(status), part);
  if (matches)
    lwStatusClear(status);
  return matches;
}

/* These two destroy what they are given. */
static LwKernel *finish(LwBuilder *b) {
  LwKernel *kernel = lwBuilderFinish(b, status);
  lwBuilderDestroy(b);
  return kernel;
}
static int areSame(LwKernel *a, LwKernel *b) {
  int same = a && b && strcmp(lwKernelIr(a), lwKernelIr(b)) == 0;
  lwKernelDestroy(a);
  lwKernelDestroy(b);
  return same;
}

static void buildsWhatTheLibraryHas(void) {
  const LwKey keys[] = {
      {"accuracy", "fast"}, {"backward", "true"}, {NULL, NULL}};
  LwBuilder *b = lwBuilderCreate("sigmoid", keys);
  LwView x = lwInput(b, "x", "bfloat16");
  LwView y = lwOutput(b, "y", "bf16");
  lwStore(b, y, 0, lwUnary(b, LW_SIGMOID, lwLoad(b, x, 0)));
  CHECK(areSame(finish(b), lwKernelLoad("sigmoid", keys, status)));

  b = lwBuilderCreate("tanh_via_exp2", NULL);
  x = lwInput(b, "x", "f32");
  y = lwOutput(b, "y", "f32");
  lwStore(b, y, 0, lwTanhViaExp2(b, lwLoad(b, x, 0)));
  CHECK(areSame(
      finish(b),
      lwKernelFromSpec("{\"kernel\": \"tanh_via_exp2\", \"dtype\": \"f32\"}",
                       status)));

  LwKernel *forward = lwKernelLoad("silu", NULL, status);
  CHECK(areSame(lwKernelBackwardWith(forward, NULL, status),
                lwKernelLoad("silu", keys + 1, status)));
  CHECK(areSame(lwKernelFromMlir(lwKernelIr(forward), NULL, status), forward));
}

static void buildsViewsScalarsAndDropout(void) {
  LwBuilder *b = lwBuilderCreate("everything", NULL);
  LwView x = lwDeclareText(b, "input \"x\" : f16 adjacent by column");
  LwView y = lwOutput(b, "y", "f32");
  LwView mask = lwOutput(b, "mask", "bool");
  LwView bits = lwOutput(b, "bits", "i32");
  LwValue kept;
  LwValue gate = lwSigmoidViaExp2(b, lwLoad(b, x, 1));
  lwStore(b, y, 0,
          lwDropout(b, gate, lwScalar(b, "p", "f32"), LW_PHILOX, 3, &kept));
  lwStore(b, mask, 0, lwBinary(b, LW_XOR, kept, lwBoolean(b, 2)));
  lwStore(b, bits, 0,
          lwTernary(b, LW_SELECT, kept, lwRandom(b, LW_THREEFRY, 5),
                    lwInteger(b, -7)));
  LwKernel *kernel = finish(b);
  const char *parts[] = {
      "f16 adjacent by column", "\"x\"[1]",        "math.exp2",
      "lw.scalar \"p\"",        "philox stream 3", "threefry stream 5",
      "constant true",          "constant -7"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i)
    check(holds(lwKernelIr(kernel), parts[i]), parts[i], __LINE__);
  CHECK(holds(lwKernelName(kernel), "everything"));
  lwKernelDestroy(kernel);
}

/* A call with too many operands is refused by the operator's name. */
static void operatorsKeepTheirNumbers(void) {
  const struct {
    LwOperator op;
    const char *name;
  } operators[] = {{LW_ADD, "add "},
                   {LW_MUL, "mul "},
                   {LW_MAX, "max "},
                   {LW_EXP2, "exp2 "},
                   {LW_SOFTPLUS, "softplus "}};
  for (size_t i = 0; i < sizeof operators / sizeof *operators; ++i) {
    LwBuilder *b = lwBuilderCreate("k", NULL);
    LwValue one = lwConstant(b, 1);
    lwTernary(b, operators[i].op, one, one, one);
    CHECK(!finish(b) && failedWith(LW_INVALID_ARGUMENT, operators[i].name));
  }
}

static void keepsTheBuildersFirstError(void) {
  LwBuilder *b = lwBuilderCreate("k", NULL);
  LwValue one = lwInteger(b, 1);
  CHECK(one.builder != 0 && lwBuilderCode(b) == LW_OK);
  const uint32_t line = __LINE__ + 1;
  LwValue bad = lwUnary(LW_HERE(b), LW_EXP, one);
  CHECK(bad.builder == 0 && lwBuilderCode(b) == LW_TYPE_MISMATCH);
  CHECK(lwConstant(LW_HERE(b), 1).builder == 0);
  CHECK(lwInput(LW_HERE(b), "x", "no such type").builder == 0);
  CHECK(!finish(b));
  CHECK(lwStatusLine(status) == line &&
        holds(lwStatusFile(status), "CApiTest.c"));
  CHECK(failedWith(LW_TYPE_MISMATCH, "exp cannot take (i32)"));
}

static void refusesEachMisuseOfABuilder(void) {
  const LwValue null = {0, 0};
  const LwKey unknown[] = {{"colour", "red"}, {NULL, NULL}};
  LwBuilder *other = lwBuilderCreate("other", NULL), *b;
#define REFUSES(calls, code, part)                                             \
  b = lwBuilderCreate("k", NULL);                                              \
  (calls);                                                                     \
  CHECK(!finish(b) && failedWith(code, part))

  REFUSES(lwUnary(b, LW_EXP, null), LW_NULL_VALUE, "null");
  REFUSES(lwUnary(b, LW_EXP, lwConstant(other, 1)), LW_FOREIGN_VALUE,
          "another");
  REFUSES((lwInput(b, "x", "f32"), lwScalar(b, "x", "f32")), LW_DUPLICATE_NAME,
          "'x'");
  REFUSES(lwInput(b, NULL, "f32"), LW_NULL_VALUE, "name");
  REFUSES(lwInput(b, "x", NULL), LW_NULL_VALUE, "type");
  REFUSES(lwInput(b, "x", "f31"), LW_INVALID_ARGUMENT, "'f31'");
  REFUSES(lwUnary(b, -5, lwConstant(b, 1)), LW_INVALID_ARGUMENT, "operator -5");
  REFUSES(lwRandom(b, 77, 0), LW_INVALID_ARGUMENT, "rng '77'");
  CHECK(!finish(lwBuilderCreate(NULL, NULL)) &&
        failedWith(LW_NULL_VALUE, "name"));
  CHECK(!finish(lwBuilderCreate("k", unknown)) &&
        failedWith(LW_INVALID_ARGUMENT, "colour"));

  lwStore(other, lwOutput(other, "y", "f32"), 0, lwConstant(other, 1));
  lwKernelDestroy(lwBuilderFinish(other, status));
  CHECK(lwStatusCode(status) == LW_OK && lwConstant(other, 1).builder == 0);
  CHECK(!finish(other) && failedWith(LW_USE_AFTER_FINISH, "finished"));
}

static void keepsTheFirstErrorOfAChain(void) {
  LwKernel *none = lwKernelLoad("no_such_kernel", NULL, status);
  CHECK(!lwEmit(lwCompile(none, "gfx942", status), "hsaco", NULL, status));
  CHECK(!lwKernelLoad("silu", NULL, status));
  CHECK(failedWith(LW_INVALID_ARGUMENT, "no_such_kernel"));

  const LwKey twice[] = {{"dtype", "f32"}, {"dtype", "f16"}, {NULL, NULL}};
  const LwKey empty[] = {{"dtype", NULL}, {NULL, NULL}};
  CHECK(!lwKernelLoad("silu", twice, status) &&
        failedWith(LW_INVALID_ARGUMENT, "twice"));
  CHECK(!lwKernelLoad("silu", empty, status) &&
        failedWith(LW_NULL_VALUE, "'dtype'"));
  CHECK(!lwKernelLoad("/no/such.json", NULL, status) &&
        failedWith(LW_IO_ERROR, "such.json"));
  CHECK(!lwKernelFromMlir("func.func @f() { return }", NULL, status) &&
        failedWith(LW_UNSUPPORTED, "<text>:1:1"));
}

static void givesNullForNull(void) {
  LwValue kept = {1, 1};
  CHECK(!lwKernelLoad(NULL, NULL, status) && failedWith(LW_NULL_VALUE, "name"));
  CHECK(!lwKernelFromSpec(NULL, status) && failedWith(LW_NULL_VALUE, "spec"));
  CHECK(!lwKernelFromMlir(NULL, NULL, NULL) &&
        !lwKernelBackwardWith(NULL, NULL, NULL));
  CHECK(!lwCompile(NULL, NULL, NULL) && !lwEmit(NULL, NULL, NULL, NULL));
  CHECK(!lwKernelIr(NULL) && !lwKernelName(NULL));
  CHECK(!lwBytesData(NULL) && lwBytesSize(NULL) == 0);
  CHECK(!lwBuilderAt(NULL, NULL, 0) && !lwBuilderFinish(NULL, NULL));
  CHECK(!lwInput(NULL, "x", "f32").builder);
  CHECK(!lwDropout(NULL, kept, kept, LW_THREEFRY, 0, &kept).builder &&
        !kept.builder);
  CHECK(lwBuilderCode(NULL) == LW_NULL_VALUE &&
        lwStatusCode(NULL) == LW_NULL_VALUE);
  CHECK(lwStatusMessage(NULL) && lwStatusFile(NULL) && !lwStatusLine(NULL));
  lwStatusClear(NULL);
  lwStatusDestroy(NULL);
  lwBuilderDestroy(NULL);
  lwKernelDestroy(NULL);
  lwCompiledDestroy(NULL);
  lwBytesDestroy(NULL);
}

static void emitsAfterItsSourcesAreGone(void) {
  const LwKey low[] = {{"p", "0.1"}, {NULL, NULL}},
              high[] = {{"p", "0.9"}, {NULL, NULL}};
  LwKernel *kernel = lwKernelLoad("dropout", NULL, NULL);
  LwCompiled *amd = lwCompile(kernel, "gfx942", status);
  LwCompiled *tensix = lwCompile(kernel, "blackhole", status);
  lwKernelDestroy(kernel);
  LwBytes *hsaco = lwEmit(amd, "hsaco", NULL, status);
  LwBytes *lowWords = lwEmit(tensix, "words", low, status);
  LwBytes *highWords = lwEmit(tensix, "words", high, status);
  CHECK(!lwEmit(amd, "words", NULL, status) &&
        failedWith(LW_INVALID_ARGUMENT, "no format 'words'"));
  lwCompiledDestroy(amd);
  lwCompiledDestroy(tensix);

  CHECK(lwBytesSize(hsaco) > 1000 &&
        memcmp(lwBytesData(hsaco), "\177ELF", 4) == 0);
  CHECK(holds(lwBytesData(lowWords), "\"call\"") &&
        strlen(lwBytesData(lowWords)) == lwBytesSize(lowWords) &&
        !holds(lwBytesData(highWords), lwBytesData(lowWords)));
  lwBytesDestroy(hsaco);
  lwBytesDestroy(lowWords);
  lwBytesDestroy(highWords);
}

static void buildsReductions(void) {
  const LwKey keys[] = {{"body", "amax(x, 32)"}, {NULL, NULL}};
  LwBuilder *b = lwBuilderCreate("expr", NULL);
  LwView x = lwInput(b, "x", "bf16");
  LwView y = lwDeclareText(b, "output \"y\" : bf16 by group<32>");
  lwStore(b, y, 0,
          lwReduce(b, LW_REDUCE_MAX, lwUnary(b, LW_ABS, lwLoad(b, x, 0)),
                   LW_OVER_GROUP, 32));
  CHECK(areSame(finish(b), lwKernelLoad("expr", keys, status)));

  b = lwBuilderCreate("k", NULL);
  lwDeclareText(b, "output \"y\" : bf16 by nothing");
  CHECK(!finish(b) && failedWith(LW_INVALID_ARGUMENT, "expected one of"));
  b = lwBuilderCreate("k", NULL);
  lwReduce(b, LW_REDUCE_ADD, lwConstant(b, 1), LW_OVER_HEAD, 0);
  CHECK(!finish(b) && failedWith(LW_INVALID_ARGUMENT, "kernel with heads"));
}

static void buildsRowFunctions(void) {
  const LwKey keys[] = {{"body", "fmod(softmax(x), var(x, 32)) + "
                                 "remainder(log_softmax(x), "
                                 "detach(logsumexp(x))) * column()"},
                        {"save_reductions", "true"},
                        {NULL, NULL}};
  const LwKey summed[] = {{"summed", "bias"}, {NULL, NULL}};
  const LwKey biased[] = {{"bias", "true"}, {NULL, NULL}};
  LwBuilder *b = lwBuilderCreate("expr", keys + 1);
  LwValue x = lwLoad(b, lwInput(b, "x", "bf16"), 0);
  LwValue first = lwFmod(b, lwSoftmax(b, x, LW_OVER_ROW, 0),
                         lwVariance(b, x, LW_OVER_GROUP, 32));
  LwValue second = lwRemainder(b, lwLogSoftmax(b, x, LW_OVER_ROW, 0),
                               lwDetach(b, lwLogSumExp(b, x, LW_OVER_ROW, 0)));
  LwKernel *forward, *backward;
  second = lwBinary(b, LW_MUL, second, lwUnary(b, LW_TO_FLOAT, lwColumn(b)));
  lwStore(b, lwOutput(b, "y", "bf16"), 0, lwBinary(b, LW_ADD, first, second));
  CHECK(areSame(finish(b), lwKernelLoad("expr", keys, status)));

  forward = lwKernelLoad("gelu", biased, status);
  backward = lwKernelBackwardWith(forward, summed, status);
  CHECK(holds(lwKernelIr(backward), "\"dbias\" : bf16 by column summed"));
  lwKernelDestroy(forward);
  lwKernelDestroy(backward);
}

static void buildsAScatteredStore(void) {
  const LwKey keys[] = {{"width", "4"}, {NULL, NULL}};
  LwBuilder *b = lwBuilderCreate("k", keys);
  LwView x = lwDeclareText(b, "input \"x\" : f32 heads [\"x\" 4 at 0]");
  LwView y = lwDeclareText(
      b,
      "output \"y\" : f32 heads [\"y\" 8 at 0 whole] scatter \"to\" or skip");
  LwValue value = lwTolerate(b, lwLoad(b, x, 0), 0.001);
  LwKernel *kernel;
  lwDeclareText(b, "input \"to\" : i64 by slot");
  lwStore(b, y, 0,
          lwTernary(b, LW_SELECT, lwCovers(b, x), value, lwConstant(b, 1)));
  kernel = finish(b);
  CHECK(holds(lwKernelIr(kernel), "lw.covers \"x\""));
  lwKernelDestroy(kernel);
}

static void runsWhatItBuilds(void) {
  const float x[] = {1, -2, 3, 1.99F};
  const int64_t shape[] = {2, 2};
  const LwTensor inputs[] = {{"x", "f32", 2, shape, x, sizeof x},
                             {"spare", "f32", 0, NULL, x, sizeof *x},
                             {0}};
  const LwTensor tooFew[] = {{"x", "f32", 2, shape, x, 4}, {0}};
  const LwKey tooLarge[] = {{"gain", "9"}, {NULL, NULL}};
  /* The bf16 of 2, -4, 6 and 3.98, cut short. */
  const uint16_t expected[] = {0x4000, 0xc080, 0x40c0, 0x407e};
  const double two = 2;
  LwBuilder *b = lwBuilderCreate("k", NULL);
  LwValue value = lwLoad(b, lwInput(b, "x", "f32"), 0);
  LwValue gain = lwBoundedScalar(b, "gain", "f32", 0, 4, &two);
  lwStoreTruncated(b, lwOutput(b, "y", "bf16"), 0,
                   lwBinary(b, LW_MUL, value, gain));
  LwKernel *kernel = finish(b);
  LwRunner *runner = lwRunnerLoad(kernel, "gfx942", status);
  LwTensors *outputs = lwRun(runner, inputs, NULL, status);
  LwBytes *warnings = lwRunnerWarnings(runner, status);
  const LwTensor *y = lwTensorsFind(outputs, "y");
  CHECK(y && y == lwTensorsList(outputs) && !y[1].name);
  CHECK(y && strcmp(y->type, "bf16") == 0 && y->rank == 2 && y->shape[1] == 2);
  CHECK(y && y->bytes == sizeof expected &&
        memcmp(y->data, expected, y->bytes) == 0);
  CHECK(!lwTensorsFind(outputs, "x") &&
        holds(lwBytesData(warnings), "'spare'"));
  CHECK(!lwRun(runner, tooFew, NULL, status) &&
        failedWith(LW_INVALID_ARGUMENT, "it has 4 bytes"));
  CHECK(!lwRun(runner, inputs, tooLarge, status) &&
        failedWith(LW_INVALID_ARGUMENT, "gain"));
  lwBytesDestroy(warnings);
  lwTensorsDestroy(outputs);
  lwRunnerDestroy(runner);
  lwKernelDestroy(kernel);
}

static void checksAndChoosesGradients(void) {
  const LwKey keys[] = {{"body", "x * w"}, {"per_column", "w"}, {NULL, NULL}};
  const LwKey wanted[] = {{"gradients", "w"}, {NULL, NULL}};
  int passed = 0;
  LwKernel *kernel = lwKernelLoad("expr", keys, status);
  LwKernel *plain = lwKernelBackwardWith(kernel, NULL, status);
  LwKernel *whole = lwKernelBackwardWith(kernel, wanted, status);
  LwCompiled *compiled = lwCompile(plain, "cpu", status);
  LwBytes *warnings = lwCompiledWarnings(compiled, status);
  LwBytes *report = lwCheck(whole, "cpu", &passed, status);
  CHECK(holds(lwKernelIr(whole), "\"dw\"") &&
        holds(lwBytesData(warnings), "'w'"));
  CHECK(passed && holds(lwBytesData(report), "\"max_ulp\""));
  lwBytesDestroy(report);
  lwBytesDestroy(warnings);
  lwCompiledDestroy(compiled);
  lwKernelDestroy(whole);
  lwKernelDestroy(plain);
  lwKernelDestroy(kernel);
}

static void givesAModelsKernelsAndTables(void) {
  const int64_t positions[] = {0, 100};
  LwModel *model =
      lwModelRead("{\"model_type\": \"llama\", \"head_dim\": 4, "
                  "\"rope_theta\": 10000, \"hidden_act\": \"silu\"}",
                  NULL, status);
  LwKernel *rope = lwModelKernel(model, 0, status);
  LwCompiled *compiled = lwCompile(rope, "sm_90", status);
  LwTensors *listed = lwRopeTables(compiled, positions, 1, 2, status);
  LwTensors *first = lwRopeTables(compiled, NULL, 1, 5, status);
  LwBytes *json = lwModelJson(model, status);
  const LwTensor *table = lwTensorsFind(listed, "table");
  /* The second pair turns by 100 / sqrt(10000), and cos(1) is 0.5403023. */
  const float *numbers = table ? table->data : NULL;
  CHECK(numbers && numbers[0] == 1 && numbers[5] == 0.5403023F);
  CHECK(first && lwTensorsList(first)->shape[0] == 5);
  CHECK(lwModelKernelCount(model) == 5 &&
        holds(lwBytesData(json), "silu_and_mul"));
  CHECK(!lwModelKernel(model, 5, status) &&
        failedWith(LW_INVALID_ARGUMENT, "no kernel 5"));
  CHECK(!lwRopeTables(compiled, NULL, 1, -1, status) &&
        failedWith(LW_INVALID_ARGUMENT, "-1"));
  lwBytesDestroy(json);
  lwTensorsDestroy(first);
  lwTensorsDestroy(listed);
  lwCompiledDestroy(compiled);
  lwKernelDestroy(rope);
  lwModelDestroy(model);

  const char *odd = "{\"model_type\": \"llama\", \"rope_warp\": 2}";
  const LwKey ignore[] = {{"ignore", "rope_warp"}, {NULL, NULL}};
  lwStatusClear(status);
  CHECK(!lwModelRead(odd, NULL, status) &&
        strstr(lwStatusMessage(status), "'rope_warp'"));
  lwStatusClear(status);
  model = lwModelRead(odd, ignore, status);
  CHECK(model != NULL);
  lwModelDestroy(model);
}

static void launchesOnTheHostsMemory(void) {
  const LwKey keys[] = {
      {"body", "x * s"}, {"scalars", "s"}, {"dtype", "f32"}, {NULL, NULL}};
  const LwNumber scalars[] = {{"s", -2, 0}, {NULL, 0, 0}};
  const int64_t shape[] = {2, 2}, strides[] = {1, 3};
  float x[] = {1, 2, 0, 3, 4}, y[4] = {0};
  LwTensorRef tensors[3] = {{"x", "f32", 2, shape, strides, x}};
  LwKernel *kernel = lwKernelLoad("expr", keys, status);
  LwLoaded *loaded = lwLoadedCreate(kernel, "cpu", 0, NULL, status);
  lwKernelDestroy(kernel);
  CHECK(lwLaunch(loaded, tensors, scalars, NULL, 1, NULL, 0, NULL) ==
        LW_INVALID_ARGUMENT);

  LwOutputs *outputs = lwOutputsFor(loaded, tensors, status);
  const LwTensorRef *made = lwOutputsList(outputs);
  CHECK(made && !made[1].name && !lwOutputHasGaps(outputs, "y"));
  if (made) {
    CHECK(made->rank == 2 && made->strides[0] == 1 && made->strides[1] == 2);
    tensors[1] = *made;
    tensors[1].data = y;
  }
  CHECK(lwLaunch(loaded, tensors, scalars, NULL, 1, NULL, 0, status) == LW_OK);
  CHECK(y[0] == -2 && y[1] == -4 && y[2] == -6 && y[3] == -8);

  tensors[0].type = "f16";
  lwLaunch(loaded, tensors, scalars, NULL, 1, NULL, 0, status);
  CHECK(failedWith(LW_TYPE_MISMATCH, "'x' has type f16"));
  lwLaunch(NULL, tensors, scalars, NULL, 1, NULL, 0, status);
  CHECK(failedWith(LW_NULL_VALUE, "loaded kernel"));
  lwOutputsDestroy(outputs);
  lwLoadedDestroy(loaded);
}

int main(void) {
  void (*const tests[])(void) = {buildsWhatTheLibraryHas,
                                 buildsViewsScalarsAndDropout,
                                 buildsReductions,
                                 buildsRowFunctions,
                                 buildsAScatteredStore,
                                 operatorsKeepTheirNumbers,
                                 keepsTheBuildersFirstError,
                                 refusesEachMisuseOfABuilder,
                                 keepsTheFirstErrorOfAChain,
                                 givesNullForNull,
                                 emitsAfterItsSourcesAreGone,
                                 runsWhatItBuilds,
                                 launchesOnTheHostsMemory,
                                 checksAndChoosesGradients,
                                 givesAModelsKernelsAndTables};
  CHECK(holds(lwVersion(), "."));
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    status = lwStatusCreate();
    tests[i]();
    CHECK(lwStatusCode(status) == LW_OK);
    lwStatusDestroy(status);
  }
  return failures != 0;
}
