#include "targets/launcher/Launcher.h"

#include "support/Text.h"
#include "targets/launcher/Parameters.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using launcher::Parameter;
using llvm::StringRef;

/// What each `$name$` of a template stands for.
using Fields = std::map<StringRef, std::string>;

// Every name of a kernel starts with "lanewise_", so none meets a helper's. The
// helpers' number changes with them: headers of two versions can be mixed.
static constexpr StringRef headerTemplate = R"(
#include <float.h>
#include <stdint.h>
#include <string.h>

$includes$

/* Gives the kernel's handle, loading the code on first use. Launches call it
   themselves; call it earlier to keep that cost out of the first one. */
static inline $Error$ $symbol$_load($Function$ *function);

/* Queues the kernel on `stream`. Strides count elements. Empty work succeeds
   without a launch, and impossible arguments give $invalid$. */
static inline $Error$ $symbol$_launch(
$annotated parameters$    $Stream$ stream);
$declare workspace$
#ifndef LANEWISE2_HELPERS
#define LANEWISE2_HELPERS
static inline uint64_t lanewise2_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}
static inline uint64_t lanewise2_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}
static inline uint64_t lanewise2_ceil_div(uint64_t a, uint64_t b) {
  return a / b + (a % b != 0);
}
static inline uint64_t lanewise2_ceil_log2(uint64_t a) {
  return a <= 1 ? 0 : (uint64_t)(64 - __builtin_clzll(a - 1));
}
static inline uint64_t lanewise2_magnitude(uint64_t a) {
  return lanewise2_min(a, 0 - a);
}
#endif

/* $code kind$ for $target$, and a closing zero. */
static const unsigned char $symbol$_code[] __attribute__((aligned(16))) = {$code$
};

static inline $Error$ $symbol$_find($Function$ *function) {
$find slot$
  *function = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  if (*function)
    return $success$;
$load$
  /* Of threads that load at once, one wins, and the others take its handle. */
  if (error != $success$ ||
      !__atomic_compare_exchange_n(slot, function, ($Function$)loaded, 0,
                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    (void)$unload$(code);
  else
    *function = ($Function$)loaded;
  return error;
}

static inline $Error$ $symbol$_load($Function$ *function) {
$load now$
}

$define workspace$static inline $Error$ $symbol$_launch(
$parameters$    $Stream$ stream) {
$plan$
$value checks$$skip no work$
$definitions$
$layout checks$
$pack$
  void *extra[] = {$PARAM$_BUFFER_POINTER, arguments,
                   $PARAM$_BUFFER_SIZE, &size, $PARAM$_END};
  $Function$ function;
  $Error$ error = $symbol$_find(&function);
  if (error != $success$)
    return error;
$stages$
}
)";

static constexpr StringRef singleStage = "$configure$  return $launch$;";

static constexpr StringRef severalStages =
    R"(  const uint64_t stages[][4] = {$grids$};
  for (int32_t stage = 0; stage < $stage count$ && error == $success$; ++stage) {
  const uint64_t *grid = stages[stage];
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
    continue;
  memcpy(arguments + $stage offset$, &stage, 4);
$configure$  error = $launch$;
  }
  return error;)";

static constexpr StringRef workspaceDeclaration = R"(
/* The bytes of workspace that a launch of these sizes needs. Nothing else may
   use them until it has ended. They need not be cleared. */
static inline uint64_t $symbol$_workspace_bytes($sizes$);
)";

static constexpr StringRef workspaceDefinition =
    R"(static inline uint64_t $symbol$_workspace_bytes($sizes$) {
$workspace plan$  return $workspace bytes$;
}

)";

/// A HIP module belongs to the device that was current when it was loaded.
static Fields hipFields() {
  return {{"code kind", "The code object"},
          {"includes",
           R"(#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP__)
#define __HIP_PLATFORM_AMD__
#endif
#include <hip/hip_runtime_api.h>)"},
          {"Error", "hipError_t"},
          {"Function", "hipFunction_t"},
          {"Stream", "hipStream_t"},
          {"success", "hipSuccess"},
          {"invalid", "hipErrorInvalidValue"},
          {"PARAM", "HIP_LAUNCH_PARAM"},
          {"configure", ""},
          {"launch", R"(hipModuleLaunchKernel(function, $grid$,
                               $threads$, 1, 1, 0, stream, NULL, extra))"},
          {"unload", "hipModuleUnload"},
          {"load now", "  return $symbol$_find(function);"},
          {"find slot", R"(  static hipFunction_t by_device[256];
  int device;
  hipError_t error = hipGetDevice(&device);
  if (error != hipSuccess)
    return error;
  if (device < 0 || device >= 256)
    return hipErrorInvalidDevice;
  hipFunction_t *slot = &by_device[device];)"},
          {"load", R"(  hipModule_t code;
  error = hipModuleLoadData(&code, $symbol$_code);
  if (error != hipSuccess)
    return error;
  hipFunction_t loaded;
  error = hipModuleGetFunction(&loaded, code, "$symbol$");)"}};
}

/// A CUDA library belongs to no context, so one handle serves all of them, and
/// outlives any that is destroyed.
static Fields cudaFields() {
  return {{"code kind", "The PTX"},
          {"includes", R"(#include <cuda.h>
#if CUDA_VERSION < 12000
#error "Lanewise's launchers need CUDA 12 or later"
#endif)"},
          {"Error", "CUresult"},
          {"Function", "CUfunction"},
          {"Stream", "CUstream"},
          {"success", "CUDA_SUCCESS"},
          {"invalid", "CUDA_ERROR_INVALID_VALUE"},
          {"PARAM", "CU_LAUNCH_PARAM"},
          {"configure", R"(  CUlaunchAttribute early;
  memset(&early, 0, sizeof early);
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig config = {$grid$,
                           $threads$, 1, 1, 0, stream, &early, $starts early$};
)"},
          {"launch", "cuLaunchKernelEx(&config, function, NULL, extra)"},
          {"unload", "cuLibraryUnload"},
          {"load now", R"(  CUresult error = $symbol$_find(function);
  if (error != CUDA_SUCCESS)
    return error;
  /* Under lazy loading, only this puts the code into the current context. */
  CUfunction in_context;
  error = cuKernelGetFunction(&in_context, (CUkernel)*function);
  return error == CUDA_ERROR_INVALID_CONTEXT ? CUDA_SUCCESS : error;)"},
          {"find slot", "  static CUfunction slot[1];"},
          {"load", R"(  CUlibrary code;
  CUresult error = cuLibraryLoadData(&code, $symbol$_code,
                                     NULL, NULL, 0, NULL, NULL, 0);
  if (error != CUDA_SUCCESS)
    return error;
  CUkernel loaded;
  error = cuLibraryGetKernel(&loaded, code, "$symbol$");)"}};
}

static std::string expand(StringRef text, const Fields &fields) {
  std::string result;
  bool isName = false;
  for (StringRef piece : llvm::split(text, '$')) {
    result += isName ? expand(fields.at(piece), fields) : piece.str();
    isName = !isName;
  }
  return result;
}

/// Numbers, since C promises string literals only up to 4,095 characters.
static std::string printBytes(StringRef code) {
  std::string text;
  for (auto [index, byte] : llvm::enumerate(code.bytes())) {
    if (index % 20 == 0)
      text += '\n';
    text += std::to_string(byte) + ',';
  }
  return text + '0';
}

static std::string print(const Formula &formula) {
  return formula.print("lanewise2_", "plan.");
}

/// Formulas are evaluated on unsigned copies of the arguments.
static std::string printPlan(llvm::ArrayRef<simt::Argument> arguments,
                             llvm::ArrayRef<simt::Definition> definitions) {
  std::string members, copies;
  for (const simt::Argument &argument : arguments) {
    if (argument.kind == LaunchParameter::Derived ||
        argument.kind == LaunchParameter::Stage ||
        (argument.kind == LaunchParameter::Scalar && argument.multipleOf == 1))
      continue;
    members += formatText("    uint64_t {0};\n", argument.name);
    copies += formatText("  plan.{0} = ({1}){0};\n", argument.name,
                         argument.isAddress() ? "uintptr_t" : "uint64_t");
  }
  for (const simt::Definition &definition : definitions)
    members += formatText("    uint64_t {0};\n", definition.name);
  return "  struct {\n" + members + "  } plan;\n" + copies;
}

static std::string
printDefinitions(llvm::ArrayRef<simt::Definition> definitions) {
  std::string text;
  for (const simt::Definition &definition : definitions)
    text += formatText("  plan.{0} = {1};\n", definition.name,
                       print(definition.value));
  return text;
}

static std::string printRefusal(const std::string &fault,
                                const std::string &reason) {
  return formatText("  if ({0})\n    return $invalid$; /* {1} */\n", fault,
                    reason);
}

static std::string printChecks(llvm::ArrayRef<simt::Check> checks) {
  std::string text;
  for (const simt::Check &check : checks) {
    std::string fault;
    for (const Formula &condition : check.given)
      fault += print(condition) + " && ";
    text += printRefusal(fault + "!(" + print(check.holds) + ")",
                         check.subject.print() + " " + check.rule);
  }
  return text;
}

static std::string printLiteral(double value, ElementType type) {
  if (type == ElementType::I32)
    return std::to_string(static_cast<int64_t>(value));
  if (std::abs(value) == FLT_MAX)
    return value < 0 ? "-FLT_MAX" : "FLT_MAX";
  std::string text = formatNumber(value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

static std::string printBounds(const simt::KernelAbi &abi) {
  std::string text;
  for (const simt::Argument &argument : abi.arguments) {
    const std::optional<simt::Bounds> &bounds = argument.bounds;
    if (!bounds || (argument.type == ElementType::I32 &&
                    bounds->min == INT32_MIN && bounds->max == INT32_MAX))
      continue;
    // Written so that a NaN is refused too.
    text +=
        printRefusal(formatText("!({0} >= {1} && {0} <= {2})", argument.name,
                                printLiteral(bounds->min, argument.type),
                                printLiteral(bounds->max, argument.type)),
                     argument.name + " must keep its bounds");
  }
  return text;
}

static std::string printPacking(const simt::KernelAbi &abi) {
  std::string text = "  unsigned char arguments[" +
                     std::to_string(abi.argumentBytes) +
                     "] = {0};\n  size_t size = sizeof arguments;";
  // Both vendors' hosts are little-endian: a derived value's low bytes lead.
  for (const simt::Argument &argument : abi.arguments)
    if (argument.kind != LaunchParameter::Stage)
      text += formatText(
          "\n  memcpy(arguments + {0}, &{1}{2}, {3});", argument.offset,
          argument.kind == LaunchParameter::Derived ? "plan." : "",
          argument.name, argument.bytes);
  return text;
}

static void addParameterFields(llvm::ArrayRef<Parameter> parameters,
                               Fields &fields) {
  for (const Parameter &parameter : parameters) {
    std::string line = "    " + parameter.declaration + ",";
    fields["parameters"] += line + "\n";
    fields["annotated parameters"] +=
        parameter.note.empty()
            ? line + "\n"
            : formatText("{0,-35} /* {1} */\n", line, parameter.note);
  }
}

static void addSingleStageFields(const simt::KernelAbi &abi, Fields &fields) {
  const simt::Grid &grid = abi.launch->stages.front();
  auto isZero = [](const Formula &size) { return print(size) + " == 0"; };
  auto toUnsigned = [](const Formula &count) {
    return count.constant() ? print(count) : "(unsigned)(" + print(count) + ")";
  };
  fields.insert(
      {{"stages", singleStage.str()},
       {"skip no work",
        formatText("  if ({0})\n    return $success$;\n",
                   llvm::join(llvm::map_range(abi.work, isZero), " || "))},
       {"grid", llvm::join(llvm::map_range(grid.blocks, toUnsigned), ", ")},
       {"threads", toUnsigned(grid.threads)},
       {"declare workspace", ""},
       {"define workspace", ""}});
}

/// A sum of no terms is still written, so no launch is skipped as a whole.
static void addSumFields(const simt::KernelAbi &abi, Fields &fields) {
  auto sizes = llvm::filter_to_vector<4>(abi.arguments, [](auto &argument) {
    return argument.kind == LaunchParameter::Size;
  });
  auto declare = [](auto &size) { return "int64_t " + size.name; };
  auto printGrid = [](const simt::Grid &grid) {
    return formatText("\n      {{{0}, {1}}",
                      llvm::join(llvm::map_range(grid.blocks, print), ", "),
                      print(grid.threads));
  };
  const std::vector<simt::Definition> &definitions = abi.sums->definitions;
  fields.insert(
      {{"stages", severalStages.str()},
       {"skip no work", ""},
       {"grids",
        llvm::join(llvm::map_range(abi.launch->stages, printGrid), ",")},
       {"stage count", std::to_string(abi.launch->stages.size())},
       {"stage offset", std::to_string(abi.arguments.back().offset)},
       {"grid", "(unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2]"},
       {"threads", "(unsigned)grid[3]"},
       {"declare workspace", workspaceDeclaration.str()},
       {"define workspace", workspaceDefinition.str()},
       {"sizes", llvm::join(llvm::map_range(sizes, declare), ", ")},
       {"workspace plan",
        printPlan(sizes, definitions) + printDefinitions(definitions)},
       {"workspace bytes", print(abi.sums->workspaceBytes)}});
}

std::string lanewise::printLauncher(const Signature &signature,
                                    const simt::KernelAbi &abi,
                                    const Target &target,
                                    std::string_view code) {
  const simt::LaunchRule &rule = *abi.launch;
  Fields fields =
      target.family == TargetFamily::Amdgpu ? hipFields() : cudaFields();
  fields.insert(
      {{"symbol", abi.symbol},
       {"target", std::string(target.name)},
       {"code", printBytes(code)},
       {"plan", printPlan(abi.arguments, rule.definitions)},
       {"value checks", printBounds(abi) + printChecks(abi.valueChecks)},
       {"definitions", printDefinitions(rule.definitions)},
       {"layout checks", printChecks(abi.layoutChecks)},
       {"pack", printPacking(abi)},
       {"starts early", rule.mayStartEarly ? "1" : "0"}});
  (abi.sums ? addSumFields : addSingleStageFields)(abi, fields);
  addParameterFields(launcher::describeParameters(signature, abi), fields);
  std::string body = expand(headerTemplate, fields);
  // With a guard by name alone, the second of two different kernels of one name
  // would be dropped in silence. This way the C compiler reports the clash.
  return formatText("/* Kernel {0} for {1}. Made by Lanewise; do not edit. */\n"
                    "#ifndef LANEWISE_{2:X-16}\n#define LANEWISE_{2:X-16}\n"
                    "{3}\n#endif\n",
                    signature.name, target.name, llvm::xxh3_64bits(body), body);
}
