// Works backwards from one element of each output to the arguments. Whatever
// lies between is fused, and ops that no output needs are never looked at.

#ifndef LANEWISE_BUILDERS_LINALG_BODYIMPORTER_H
#define LANEWISE_BUILDERS_LINALG_BODYIMPORTER_H

#include "builders/linalg/ElementTracer.h"
#include "builders/linalg/Loops.h"
#include "builders/linalg/ScalarOps.h"
#include "builders/linalg/Views.h"

#include <map>

namespace lanewise::importer {

/// Visits to elements plus ops made. Transposes and calls can make them
/// exponential in the size of the function.
inline constexpr size_t maxSteps = 200000;

class BodyImporter : mlir::OpBuilder::Listener {
public:
  BodyImporter(mlir::FunctionOpInterface function, const ElementTracer &tracer,
               const Domain &domain, mlir::Block *body, bool exactCasts);

  /// `number` is empty for a memref argument.
  mlir::LogicalResult importOutput(mlir::Value target,
                                   std::optional<unsigned> number);

  Accesses accesses;
  /// The relative error of the constants: their narrowest type has rounded
  /// them.
  double constantError = 0;
  size_t steps = 0;

private:
  /// An element whose value is wanted, and the op that wants it.
  struct Request {
    Element element;
    mlir::Location user;
  };
  using Key = std::tuple<const void *, mlir::Operation *, Position>;

  static Key keyOf(const Element &element);

  void notifyOperationInserted(mlir::Operation *,
                               mlir::OpBuilder::InsertPoint) override {
    ++steps;
  }

  mlir::LogicalResult evaluate(const Request &request);
  mlir::LogicalResult advance(llvm::SmallVectorImpl<Request> &pending);
  mlir::FailureOr<llvm::SmallVector<Element>>
  findTerms(const Reduction &reduction, const Position &loops);
  mlir::FailureOr<BodyValue> importLeaf(const Request &request);
  mlir::FailureOr<BodyValue> importScalar(mlir::BlockArgument argument);

  mlir::FunctionOpInterface function;
  const ElementTracer &tracer;
  const Domain &domain;
  mlir::ImplicitLocOpBuilder builder;
  bool exactCasts;
  std::map<Key, BodyValue> known;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_BODYIMPORTER_H
