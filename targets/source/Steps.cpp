#include "targets/source/Steps.h"

#include "mlir/IR/Matchers.h"
#include "support/Text.h"
#include "targets/tensix/select/LookupTable.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;
using namespace mlir::arith;
using namespace lanewise;
using namespace lanewise::source;

static constexpr const char *real =
#include "targets/source/steps/real.h.inc"
    ;
static constexpr const char *hip =
#include "targets/source/steps/hip.h.inc"
    ;
static constexpr const char *cuda =
#include "targets/source/steps/cuda.h.inc"
    ;
static constexpr const char *gpu =
#include "targets/source/steps/gpu.h.inc"
    ;
static constexpr const char *sfpi =
#include "targets/source/steps/sfpi.h.inc"
    ;

static Language gpuLanguage(const char *name, const char *includes,
                            const char *arithmetic) {
  return {.name = name,
          .includes = includes,
          .steps = formatText("{0}\n{1}\n{2}", real, arithmetic, gpu),
          .qualifiers = "__device__ inline",
          .parameterTypes = {"float", "int", "bool"},
          .valueTypes = {"Real", "unsigned", "bool"},
          .booleans = "",
          .integer = "unsigned({0})"};
}

const Language &Language::of(TargetFamily family) {
  static const Language forAmd = gpuLanguage(
                            "HIP", "#include <hip/hip_runtime.h>\n\n", hip),
                        forNvidia = gpuLanguage("CUDA", "", cuda),
                        forTensix = {
                            .name = "SFPI",
                            .includes = "#include \"sfpi.h\"\n\n",
                            .steps = sfpi,
                            .qualifiers = "sfpi_inline",
                            .parameterTypes = {"vFloat", "vInt", "vInt"},
                            .valueTypes = {"vFloat", "vInt", "vInt"},
                            .booleans = ", true where negative",
                            .integer = "vInt(int({0}))",
                            .registers = 8};
  return family == TargetFamily::Amdgpu  ? forAmd
         : family == TargetFamily::Nvptx ? forNvidia
                                         : forTensix;
}

/// Fast-math may take any of these for another number, so they go by their
/// bits.
static bool isFragile(const APFloat &number) { return !number.isNormal(); }

std::string source::spellConstant(TypedAttr constant,
                                  const Language &language) {
  if (auto integer = dyn_cast<IntegerAttr>(constant)) {
    int64_t number = integer.getValue().getSExtValue();
    if (integer.getType().isInteger(1))
      return number ? "flag(true)" : "flag(false)";
    return formatText(language.integer,
                      std::abs(number) < 256
                          ? std::to_string(number)
                          : formatText("{0:x}", uint32_t(number)));
  }
  APFloat number = cast<FloatAttr>(constant).getValue();
  if (isFragile(number))
    return formatText("exactly({0:x8}u)",
                      number.bitcastToAPInt().getZExtValue());
  std::array<char, 32> digits = {};
  std::to_chars(digits.begin(), digits.end() - 1, number.convertToFloat());
  StringRef text = digits.data();
  return (text + (text.find_first_of(".e") == StringRef::npos ? ".0f" : "f"))
      .str();
}

static std::string patternOfComparison(CmpFPredicate predicate) {
  using enum CmpFPredicate;
  // Each predicate that no NaN satisfies, and its opposite.
  for (auto [ordered, opposite, pattern] :
       {std::tuple(OEQ, UNE, "equal({0}, {1})"),
        {OLT, UGE, "less({0}, {1})"},
        {OGT, ULE, "less({1}, {0})"},
        {OLE, UGT, "at_most({0}, {1})"},
        {OGE, ULT, "at_most({1}, {0})"},
        {ONE, UEQ, "differ({0}, {1})"},
        {ORD, UNO, "ordered({0}, {1})"}})
    if (predicate == ordered || predicate == opposite)
      return (predicate == opposite ? "!" : "") + std::string(pattern);
  return predicate == AlwaysTrue ? "true" : "false";
}

static std::string patternOfComparison(CmpIOp compare) {
  using enum CmpIPredicate;
  // These four are all that the SFPU's recipes leave.
  if (matchPattern(compare.getRhs(), m_Zero()))
    for (auto [predicate, pattern] : {std::pair(slt, "is_negative({0})"),
                                      {sge, "invert(is_negative({0}))"},
                                      {eq, "invert(is_nonzero({0}))"},
                                      {ne, "is_nonzero({0})"}})
      if (compare.getPredicate() == predicate)
        return pattern;
  static constexpr const char *signs[] = {"==", "!=", "<",  "<=", ">",
                                          ">=", "<",  "<=", ">",  ">="};
  std::string sign = signs[static_cast<int>(compare.getPredicate())];
  return llvm::is_contained({slt, sle, sgt, sge}, compare.getPredicate())
             ? "int({0}) " + sign + " int({1})"
             : "{0} " + sign + " {1}";
}

static std::string patternOfShift(Operation *op, const char *function) {
  return formatText("{0}({{0}, {1})", function,
                    *getConstantIntValue(op->getOperand(1)));
}

static std::string patternOfLookup(lw::LookupOp lookup) {
  std::string pattern = "look_up({0}";
  for (uint32_t word :
       tensix::packTable(lookup.getSlopes(), lookup.getIntercepts()))
    pattern += formatText(", {0:x}u", word);
  return pattern + ")";
}

std::string source::patternOf(Operation *op) {
  bool givesFloat = op->getResult(0).getType().isF32();
  return TypeSwitch<Operation *, std::string>(op)
      .Case([](AddFOp) { return "{0} + {1}"; })
      .Case([](SubFOp) { return "{0} - {1}"; })
      .Case([](MulFOp) { return "{0} * {1}"; })
      .Case([](math::FmaOp) { return "multiply_add({0}, {1}, {2})"; })
      .Case([](NegFOp) { return "-{0}"; })
      .Case([](math::AbsFOp) { return "magnitude({0})"; })
      .Case([](math::CopySignOp) { return "with_sign({0}, {1})"; })
      .Case([](MinNumFOp) { return "min_number({0}, {1})"; })
      .Case([](MaxNumFOp) { return "max_number({0}, {1})"; })
      .Case([](MinimumFOp) { return "minimum({0}, {1})"; })
      .Case([](MaximumFOp) { return "maximum({0}, {1})"; })
      .Case([](CmpFOp op) { return patternOfComparison(op.getPredicate()); })
      .Case([](CmpIOp op) { return patternOfComparison(op); })
      .Case([&](SelectOp) {
        return givesFloat ? "choose({0}, {1}, {2})"
                          : "choose_bits({0}, {1}, {2})";
      })
      .Case([&](BitcastOp op) {
        return op.getIn().getType() == op.getType() ? "{0}"
               : givesFloat                         ? "from_bits({0})"
                                                    : "bits_of({0})";
      })
      .Case([](SIToFPOp) { return "to_float({0})"; })
      .Case([](FPToSIOp) { return "to_int({0})"; })
      .Case([](AddIOp) { return "{0} + {1}"; })
      .Case([](SubIOp) { return "{0} - {1}"; })
      .Case([](AndIOp) { return "{0} & {1}"; })
      .Case([](OrIOp) { return "{0} | {1}"; })
      .Case([](XOrIOp) { return "{0} ^ {1}"; })
      .Case([](ShLIOp op) { return patternOfShift(op, "shift_left"); })
      .Case([](ShRUIOp op) { return patternOfShift(op, "shift_right"); })
      .Case([](ShRSIOp op) { return patternOfShift(op, "shift_right_signed"); })
      .Case([](lw::RoundOp) { return "round_to_bf16({0})"; })
      .Case([](lw::NativeExp2Op) { return "native_exp2({0})"; })
      .Case([](lw::NativeRcpOp) { return "native_rcp({0})"; })
      .Case([](lw::NativeSqrtOp) { return "native_sqrt({0})"; })
      .Case([](lw::OrderedMinOp) { return "ordered_min({0}, {1})"; })
      .Case([](lw::OrderedMaxOp) { return "ordered_max({0}, {1})"; })
      .Case([](lw::SetExponentOp op) {
        return formatText("setexp({{0}, {0})", op.getExponent());
      })
      .Case([](lw::ClearMantissaOp) { return "setman({0}, 0)"; })
      .Case([](lw::NumberAbsOp) { return "sfpi::abs({0})"; })
      .Case([](lw::RcpEstimateOp) { return "approx_recip({0})"; })
      .Case([](lw::RoundAwayOp) { return "round_away({0})"; })
      .Case(patternOfLookup)
      .Default(std::string());
}
