// The lw dialect and its attributes.

#ifndef LANEWISE_IR_DIALECT_TD
#define LANEWISE_IR_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Lw_Dialect : Dialect {
  let name = "lw";
  let cppNamespace = "::lanewise::lw";
  let summary = "Kernels as views and a scalar body";
  let description = [{
    A kernel says what happens to one element, and how elements reach it. No
    thread, tile or register appears, so one body serves SIMT machines and the
    Tensix SFPU alike.

    A module carries `lw.version`, its format version, and once it is being
    compiled `lw.target`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Lw_Attr<string name, string attrMnemonic> : AttrDef<Lw_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Lw_ViewAttr : Lw_Attr<"View", "view"> {
  let summary = "How a tensor's elements reach a kernel's body";
  let parameters = (ins
    AttrParameter<"::lanewise::View", "", "const ::lanewise::View &">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Lw_ViewArrayAttr : TypedArrayAttrBase<Lw_ViewAttr, "array of views">;

def Lw_TargetAttr : Lw_Attr<"Target", "target"> {
  let summary = "The chip that a module is being compiled for";
  let parameters = (ins StringRefParameter<>:$chip);
  let assemblyFormat = "`<` $chip `>`";
  let genVerifyDecl = 1;
}

class Lw_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::lanewise::lw";
}

// In the order of lanewise::Rng, which the builder's header needs without MLIR.
def Lw_Generator : Lw_Enum<"Generator", "random number generator", [
  I32EnumAttrCase<"Threefry", 0, "threefry">,
  I32EnumAttrCase<"Philox", 1, "philox">,
  I32EnumAttrCase<"Hardware", 2, "hardware">,
]>;

def Lw_Curve : Lw_Enum<"Curve", "function whose slope has recipes", [
  I32EnumAttrCase<"Sigmoid", 0, "sigmoid">,
  I32EnumAttrCase<"Tanh", 1, "tanh">,
  I32EnumAttrCase<"Silu", 2, "silu">,
  I32EnumAttrCase<"Gelu", 3, "gelu">,
  I32EnumAttrCase<"GeluTanh", 4, "gelu_tanh">,
  I32EnumAttrCase<"Mish", 5, "mish">,
]>;

// In the order of lanewise::Combiner.
def Lw_CombinerKind : Lw_Enum<"CombinerKind", "way to combine values", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">,
]>;

// In the order of lanewise::Scope::Kind.
def Lw_ScopeKind : Lw_Enum<"ScopeKind", "set of columns", [
  I32EnumAttrCase<"Row", 0, "row">,
  I32EnumAttrCase<"Head", 1, "head">,
  I32EnumAttrCase<"Group", 2, "group">,
  I32EnumAttrCase<"Heads", 3, "heads">,
]>;

class Lw_Op<string mnemonic, list<Trait> traits = []>
    : Op<Lw_Dialect, mnemonic, traits>;

class Lw_UnaryOp<string mnemonic, string opSummary> : Lw_Op<mnemonic, [Pure]> {
  let summary = opSummary;
  let arguments = (ins F32:$operand);
  let results = (outs F32:$result);
  let assemblyFormat = "$operand attr-dict";
}

#endif // LANEWISE_IR_DIALECT_TD
