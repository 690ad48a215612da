// Sets the dialect up, and looks after the attributes of a module.

#include "lanewise/ir/Dialect.h"

#include "ir/Diagnostics.h"
#include "ir/PinnedScalars.h"
#include "ir/ViewSyntax.h"
#include "lanewise/support/Version.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise::lw;

namespace lanewise {
// Found by argument-dependent lookup when a view becomes an attribute.
static llvm::hash_code hash_value(const View &view) {
  return llvm::hash_combine(view.name, view.type, view.role, view.access);
}
} // namespace lanewise

#include "ir/Dialect.cpp.inc"
#include "ir/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/Attributes.cpp.inc"

using namespace lanewise;

void LwDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ir/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/Ops.cpp.inc"
      >();
}

LogicalResult LwDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  Attribute value = attribute.getValue();
  auto version = dyn_cast<IntegerAttr>(value);
  if (attribute.getName() == versionAttrName && version &&
      version.getValue().getBitWidth() <= 64)
    return report(op->getLoc(),
                  checkFormatVersion("IR", version.getValue().getSExtValue()));
  if (attribute.getName() == targetAttrName && isa<TargetAttr>(value))
    return success();
  if (attribute.getName() == scalarsAttrName && isa<DictionaryAttr>(value) &&
      getTarget(op))
    return success();
  return op->emitError() << "invalid attribute " << attribute.getName()
                         << "; the dialect has lw.version, an integer, and "
                            "lw.target, a #lw.target";
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringRef chip) {
  if (Result<Target> target = findTarget(chip); !target.ok())
    return emitError() << target.status().message();
  return success();
}

Attribute ViewAttr::parse(AsmParser &parser, Type) {
  View view;
  if (parser.parseLess() || parseView(parser, view) || parser.parseGreater())
    return {};
  return get(parser.getContext(), view);
}

void ViewAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printView(printer, getValue());
  printer << '>';
}

std::unique_ptr<MLIRContext> lw::createContext() {
  auto context =
      std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->loadDialect<LwDialect>();
  return context;
}

OwningOpRef<ModuleOp> lw::createModule(MLIRContext &context) {
  mlir::Builder builder(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  (*module)->setAttr(versionAttrName, builder.getI32IntegerAttr(formatVersion));
  return module;
}

std::optional<Target> lw::getTarget(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto target = op->getDiscardableAttr(targetAttrName);
        isa_and_nonnull<TargetAttr>(target))
      return *findTarget(cast<TargetAttr>(target).getChip());
  return std::nullopt;
}

Type lw::getBodyType(MLIRContext *context, ElementType type) {
  if (isFloat(type) || isQuantized(type))
    return Float32Type::get(context);
  return IntegerType::get(context, type == ElementType::Bool ? 1 : 32);
}

std::optional<ElementType> lw::getViewType(Type type) {
  using enum ElementType;
  if (type.isSignlessInteger(1) || type.isSignlessInteger(32))
    return type.isInteger(1) ? Bool : I32;
  if (auto real = dyn_cast<FloatType>(type))
    for (ElementType known : {BF16, F16, F32, F8E4M3FN, F8E4M3FNUZ, F8E5M2})
      if (&real.getFloatSemantics() == floatSemantics(known))
        return known;
  return std::nullopt;
}
