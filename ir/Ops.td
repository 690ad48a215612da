// The ops that kernels are written with, beside upstream's arith and math.

#ifndef LANEWISE_IR_OPS_TD
#define LANEWISE_IR_OPS_TD

include "ir/Dialect.td"
include "ir/Primitives.td"
include "mlir/IR/SymbolInterfaces.td"

def Lw_BodyType : AnyTypeOf<[F32, I32, I1]>;

def Lw_DstModeAttr : StringBasedAttr<
    And<[StrAttr.predicate,
         CPred<[{llvm::is_contained<llvm::StringRef>(
             {"bf16", "fp32"}, llvm::cast<mlir::StringAttr>($_self).strref())}]>]>,
    "bf16 or fp32">;

def Lw_KernelOp : Lw_Op<"kernel", [
    HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoRegionArguments,
    NoTerminator, SingleBlock, Symbol]> {
  let summary = "A set of views and the scalar body that runs over them";
  let description = [{
    The body runs once for each batch, row, head and column. It stores each
    part of each written view exactly once. Loads see the tensors as they were
    before any store, which makes running in place safe.

    ```mlir
    lw.kernel @silu_and_mul(
        input "x" : bf16 halves,
        output "y" : bf16) {
      %0 = lw.load "x" : f32
      %1 = lw.silu %0
      %2 = lw.load "x"[1] : f32
      %3 = arith.mulf %1, %2 : f32
      lw.store %3, "y" : f32
    }
    ```
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    Lw_ViewArrayAttr:$views,
    UnitAttr:$fast,
    UnitAttr:$assume_finite,
    UnitAttr:$aligned,
    DefaultValuedAttr<I32Attr, "16">:$replay_slots,
    DefaultValuedAttr<I64Attr, "0">:$width,
    OptionalAttr<StrArrayAttr>:$device_scalars,
    OptionalAttr<Lw_DstModeAttr>:$dst_mode);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $sym_name `` custom<Views>($views) attr-dict-with-keyword
    custom<Body>($region)
  }];
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins
    "::llvm::StringRef":$name, "::llvm::ArrayRef<::lanewise::View>":$views,
    "const ::lanewise::KernelOptions &":$options)>];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Walks the body for its scalars.
    Signature getSignature();
    KernelOptions getOptions();
    void replaceViews(::llvm::ArrayRef<View> views);
    void replaceDeviceScalars(::llvm::ArrayRef<std::string> names);
    /// The view's place among the kernel's views.
    std::optional<unsigned> findViewIndex(::llvm::StringRef name);
    const View &getView(unsigned index);
  }];
}

def Lw_CallOp : Lw_Op<"call", [
    AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on a host's tensors or memrefs";
  let description = [{
    There is one dense operand for each view. A memref is written in place. A
    tensor that stands for an output gives only its shape, to a result.

    The sizes are the numbers of batches, rows, heads and columns, and then the
    sizes that row maps use. The strides are in elements: view by view, those
    that it has of batches, of rows or their digits, of columns and of heads.
    They are the caller's promise, and are not checked against the shapes.

    ```mlir
    %y = lw.call @bias_silu(%x, %bias, %empty)
        sizes [1, %rows, 1, 64] strides [64, 64]
        : (tensor<?x64xf32>, tensor<64xf32>, tensor<?x64xf32>)
        -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$callee,
    Variadic<AnyTypeOf<[AnyRankedTensor, AnyMemRef]>>:$tensors,
    Variadic<Index>:$sizes, Variadic<Index>:$strides,
    DenseI64ArrayAttr:$static_sizes,
    DenseI64ArrayAttr:$static_strides);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $callee `(` $tensors `)`
    `sizes` custom<DynamicIndexList>($sizes, $static_sizes)
    `strides` custom<DynamicIndexList>($strides, $static_strides)
    attr-dict `:` functional-type($tensors, $results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedSizes();
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedStrides();
  }];
}

def Lw_LoadOp : Lw_Op<"load", [Pure, HasParent<"KernelOp">]> {
  let summary = "The current element of one part of a view";
  let description = [{
    Floats and i8 arrive as f32, bool as i1, and other integers as i32. An i64
    that does not fit gives the nearest i32. Where the view has no element, it
    gives the view's fallback. It is pure because it never sees the kernel's own
    stores.
  }];
  let arguments = (ins
    StrAttr:$view_name, DefaultValuedAttr<I32Attr, "0">:$part);
  let results = (outs Lw_BodyType:$result);
  let assemblyFormat =
    "$view_name (`` `[` $part^ `]`)? attr-dict `:` type($result)";
  let hasVerifier = 1;
  let extraClassDeclaration = "const View &getView();";
}

def Lw_StoreOp : Lw_Op<"store", [
    HasParent<"KernelOp">, MemoryEffects<[MemWrite]>]> {
  let summary = "Writes the current element of one part of a view";
  let description = [{
    Rounds to the nearest value of the view's type. Ties go to even, except on
    the SFPU, where they may go either way: put `lw.round` first if that
    matters. fp8, e2m1 and i8 saturate; the last two have no NaN. u8 takes the
    low byte of an i32. With `truncate`, a bf16 view gets the value's high
    16 bits, and a NaN may be lost.

    A view indexed by row or group takes a value that is the same throughout,
    unless it is `summed`: then each element adds its own value to the sum.
    Where the view has no element, nothing is written.
  }];
  let arguments = (ins
    Lw_BodyType:$value, StrAttr:$view_name,
    DefaultValuedAttr<I32Attr, "0">:$part, UnitAttr:$truncate);
  let assemblyFormat = [{
    $value `,` $view_name (`` `[` $part^ `]`)? (`truncate` $truncate^)?
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = "const View &getView();";
}

def Lw_ScalarOp : Lw_Op<"scalar", [Pure, HasParent<"KernelOp">]> {
  let summary = "A finite run-time value, the same for every element";
  let arguments = (ins
    StrAttr:$scalar_name, OptionalAttr<F64Attr>:$default_value,
    OptionalAttr<F64Attr>:$min, OptionalAttr<F64Attr>:$max);
  let results = (outs AnyTypeOf<[F32, I32]>:$result);
  let assemblyFormat = [{
    $scalar_name
    oilist(`default` $default_value | `min` $min | `max` $max)
    attr-dict `:` type($result)
  }];
  let builders = [OpBuilder<(ins "const ::lanewise::Scalar &":$scalar)>];
  let extraClassDeclaration = "Scalar getScalar();";
}

def Lw_RandomOp : Lw_Op<"random", [Pure, HasParent<"KernelOp">]> {
  let summary = "Random bits for the current element";
  let description = [{
    `threefry` and `philox` give 16 bits, a function of the seed, the stream,
    the row and the column. `hardware` gives 31 bits from the SFPU's generator.
    Two draws from one stream are the same value, so the op is pure.
  }];
  let arguments = (ins Lw_Generator:$generator, I32Attr:$stream);
  let results = (outs I32:$result);
  let assemblyFormat = "$generator `stream` $stream attr-dict";
  let hasVerifier = 1;
}

def Lw_ReduceOp : Lw_Op<"reduce", [Pure, HasParent<"KernelOp">]> {
  let summary = "Combines a value over a row, a group of columns, or heads";
  let description = [{
    Every column of the scope gets the result, which is NaN if any operand is.
    The order of a sum depends on the target and the scope's size alone.

    `running` promises that a sum's operand depends on just one reduction of the
    round before, and in a way that lets one pass form both: it is
    `exp(v - max v)` times something that is free of that maximum, or it is
    `(v - mean v)^2`. A back end may ignore it.

    ```mlir
    %sum = lw.reduce add %squares over head
    %amax = lw.reduce max %sizes over group<32>
    ```
  }];
  let arguments = (ins
    Lw_CombinerKind:$kind, F32:$operand, Lw_ScopeKind:$over,
    DefaultValuedAttr<I64Attr, "0">:$columns, UnitAttr:$running);
  let results = (outs F32:$result);
  let assemblyFormat = [{
    (`running` $running^)? $kind $operand `over` $over (`` `<` $columns^ `>`)?
    attr-dict
  }];
  let builders = [OpBuilder<(ins
    "::lanewise::Combiner":$combiner, "::mlir::Value":$operand,
    "::lanewise::Scope":$scope)>];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Combiner getCombiner() { return static_cast<Combiner>(getKind()); }
    Scope getScope();
    /// Whether it is a sum of ones, and so the number of columns in its scope.
    bool isCount();
  }];
}

def Lw_ColumnOp : Lw_Op<"column", [Pure, HasParent<"KernelOp">]> {
  let summary = "The index of the current column, from 0";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Lw_DetachOp : Lw_UnaryOp<"detach", "Its operand, which gets no gradient"> {
  let description = [{
    Differentiation treats the result as a constant. `lw-simplify` removes the
    op once there is a target, so no back end sees it.
  }];
}

def Lw_CoversOp : Lw_Op<"covers", [Pure, HasParent<"KernelOp">]> {
  let summary = "Whether a view has the current column";
  let description = [{
    Only a kernel with heads has columns that some view lacks: those that a
    whole head adds, and those of a group for which the view has no tensor.
  }];
  let arguments = (ins StrAttr:$view_name);
  let results = (outs I1:$result);
  let assemblyFormat = "$view_name attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = "const View &getView();";
}

def Lw_TolerateOp : Lw_Op<"tolerate", [Pure]> {
  let summary = "Its operand, which may be off by a relative error";
  let description = [{
    A function's recipe is chosen by what its result is stored as. This op
    states the error itself, whatever follows.
  }];
  let arguments = (ins F32:$operand, F32Attr:$error);
  let results = (outs F32:$result);
  let assemblyFormat = "$operand `within` $error attr-dict";
  let hasVerifier = 1;
}

def Lw_RoundOp : Lw_Op<"round", [Pure]> {
  let summary = "Rounds to bf16, ties to even, and stays an f32";
  let description = [{
    Unlike a truncf and extf pair, no folder or fusion may remove it.
  }];
  let arguments = (ins F32:$operand);
  let results = (outs F32:$result);
  let assemblyFormat = "$operand `to` `bf16` attr-dict";
}

// These stay whole until the target is known. An infinity gives the limit.
def Lw_RcpOp : Lw_UnaryOp<"rcp", "1 / x">;
def Lw_SigmoidOp : Lw_UnaryOp<"sigmoid", "1 / (1 + exp(-x))">;
def Lw_SiluOp : Lw_UnaryOp<"silu", "x * sigmoid(x)">;
def Lw_GeluOp : Lw_UnaryOp<"gelu", "x * (1 + erf(x / sqrt(2))) / 2">;
def Lw_GeluTanhOp : Lw_UnaryOp<"gelu_tanh",
  "x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2">;
def Lw_SoftplusOp : Lw_UnaryOp<"softplus", "log(1 + exp(x))">;
def Lw_RoundToF16Op : Lw_UnaryOp<"round_to_f16",
  "The nearest f16, ties to even, as an f32">;

#endif // LANEWISE_IR_OPS_TD
