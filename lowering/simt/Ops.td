// The ops of the simt dialect.

#ifndef LANEWISE_LOWERING_SIMT_OPS_TD
#define LANEWISE_LOWERING_SIMT_OPS_TD

include "lowering/simt/Dialect.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Simt_Op<string mnemonic, list<Trait> traits = []>
    : Op<Simt_Dialect, mnemonic, traits # [Pure]>;

class Simt_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::lanewise::simt";
}

def Simt_Axis : Simt_Enum<"Axis", "axis of the grid", [
  I32EnumAttrCase<"X", 0, "x">,
  I32EnumAttrCase<"Y", 1, "y">,
  I32EnumAttrCase<"Z", 2, "z">,
]>;

def Simt_Function : Simt_Enum<"NativeFunction", "approximate instruction", [
  I32EnumAttrCase<"Exp2", 0, "exp2">,
  I32EnumAttrCase<"Rcp", 1, "rcp">,
  I32EnumAttrCase<"Sqrt", 2, "sqrt">,
]>;

// In the order of lanewise::ElementType.
def Simt_Encoding : Simt_Enum<"Encoding", "narrow number format", [
  I32EnumAttrCase<"BF16", 0, "bf16">,
  I32EnumAttrCase<"F16", 1, "f16">,
  I32EnumAttrCase<"E4M3FN", 3, "e4m3fn">,
  I32EnumAttrCase<"E4M3FNUZ", 4, "e4m3fnuz">,
  I32EnumAttrCase<"E5M2", 5, "e5m2">,
  I32EnumAttrCase<"I8", 11, "i8">,
  I32EnumAttrCase<"E2M1", 19, "e2m1">,
]>;

def Simt_ThreadIdOp : Simt_Op<"thread_id"> {
  let summary = "The thread's place in its one-dimensional block";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Simt_BlockIdOp : Simt_Op<"block_id"> {
  let summary = "The block's place in the grid";
  let arguments = (ins Simt_Axis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Simt_NativeOp : Simt_Op<"native", [SameOperandsAndResultType]> {
  let summary = "An `lw.native` op, on each element of a vector";
  let arguments = (ins
    Simt_Function:$function, FixedVectorOfRankAndType<[1], [F32]>:$operand);
  let results = (outs FixedVectorOfRankAndType<[1], [F32]>:$result);
  let assemblyFormat = "$function $operand attr-dict `:` type($result)";
}

def Simt_Stored : FixedVectorOfRankAndType<[1], [I8, I16, I32, I64]>;

def Simt_LoadOp : Op<Simt_Dialect, "load", [
    AttrSizedOperandSegments, MemoryEffects<[MemRead]>,
    RangedTypesMatchWith<"fallbacks are like results", "results", "fallbacks",
                         "$_self">]> {
  let summary = "Loads vectors of neighbouring elements, under one mask";
  let description = [{
    Where `mask` is false, nothing is read and each result is its fallback. Each
    vector holds `columns` columns. Where `whole` is false, only the first
    `count` of them are read, and the others are unspecified. That count is at
    least 1, and below `columns`.

    A pointer is aligned to its element. `aligned` promises that it is aligned
    to its vector, or to 16 bytes if that is less. `streams` marks the pointers
    whose memory the launch does not come back to.

    ```mlir
    %x = simt.load %p if %present whole %all or %left else %zeros columns 8
        : !llvm.ptr<1> -> vector<8xi16>
    ```
  }];
  let arguments = (ins
    Variadic<AnyType>:$pointers, Variadic<Simt_Stored>:$fallbacks, I1:$mask,
    Optional<I1>:$whole, Optional<I32>:$count, I32Attr:$columns, UnitAttr:$aligned,
    UnitAttr:$rarely_masked, OptionalAttr<DenseBoolArrayAttr>:$streams);
  let results = (outs Variadic<Simt_Stored>:$results);
  let assemblyFormat = [{
    $pointers `if` $mask (`whole` $whole^ `or` $count)? `else` $fallbacks
    `columns` $columns (`aligned` $aligned^)? attr-dict
    `:` type($pointers) `->` type($results)
  }];
  let hasVerifier = 1;
}

def Simt_StoreOp : Op<Simt_Dialect, "store", [
    AttrSizedOperandSegments, MemoryEffects<[MemWrite]>]> {
  let summary = "Stores vectors of neighbouring elements in order, under a mask";
  let description = [{
    The mask, the count and the alignment are those of `simt.load`. Where a byte
    holds two columns, the last byte gets zero for a column past the count.
  }];
  let arguments = (ins
    Variadic<Simt_Stored>:$values, Variadic<AnyType>:$pointers, I1:$mask,
    Optional<I1>:$whole, Optional<I32>:$count, I32Attr:$columns, UnitAttr:$aligned,
    OptionalAttr<DenseBoolArrayAttr>:$streams);
  let assemblyFormat = [{
    $values `to` $pointers `if` $mask (`whole` $whole^ `or` $count)?
    `columns` $columns (`aligned` $aligned^)? attr-dict
    `:` type($values) `->` type($pointers)
  }];
  let hasVerifier = 1;
}

def Simt_PrefetchOp : Op<Simt_Dialect, "prefetch"> {
  let summary = "Asks the chip's last cache for the memory at an address";
  let arguments = (ins AnyType:$pointer);
  let assemblyFormat = "$pointer attr-dict `:` type($pointer)";
}

def Simt_ReduceOp : Op<Simt_Dialect, "reduce", [
    AttrSizedOperandSegments,
    RangedTypesMatchWith<"results are like partials", "partials", "results",
                         "$_self">]> {
  let summary = "Combines each of some values over the threads of a team";
  let description = [{
    A team is `threads` neighbouring threads, and at most `most_threads`. It is
    a power of two up to a wave, or else it is the block, in whole waves. All of
    its threads get the results. Integers are combined by their unsigned
    maximum.

    The values share one barrier. In a loop, `turn` counts the trips, and those
    take turns with two areas of shared memory.

    ```mlir
    %sum, %top = simt.reduce ["add", "max"] %a, %b over %threads of 512 : f32, f32
    ```
  }];
  let arguments = (ins
    StrArrayAttr:$combiners, Variadic<AnyTypeOf<[F32, I32]>>:$partials,
    I32:$threads, I32Attr:$most_threads, Optional<I32>:$turn);
  let results = (outs Variadic<AnyTypeOf<[F32, I32]>>:$results);
  let assemblyFormat = [{
    $combiners $partials `over` $threads `of` $most_threads (`turn` $turn^)?
    attr-dict `:` type($partials)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Leaves out any name that is no combiner's.
    ::llvm::SmallVector<Combiner> listCombiners();
  }];
}

def Simt_ExchangeOp : Simt_Op<"exchange"> {
  let summary = "A neighbouring thread's value";
  let description = [{
    Each run of `distance` threads, which must all hold one value, swaps it
    with the other such run in the same 2 * `distance` threads. The distance is
    1, 2, 4, 8 or 16.
  }];
  let arguments = (ins I32:$operand, I32Attr:$distance);
  let results = (outs I32:$result);
  let assemblyFormat = "$operand `across` $distance attr-dict";
  let hasVerifier = 1;
}

def Simt_StepsOp : Simt_Op<"steps"> {
  let summary = "The bytes that a few strides cover";
  let description = [{
    `count` times `stride`. The count is below 2^23, and the product is the
    distance between two addresses.
  }];
  let arguments = (ins I32:$count, I64:$stride);
  let results = (outs I64:$result);
  let assemblyFormat = "$count `of` $stride attr-dict";
}

def Simt_BarrierOp : Op<Simt_Dialect, "barrier"> {
  let summary = "Waits for the block's threads, and for their shared memory";
  let assemblyFormat = "attr-dict";
}

def Simt_ReleaseNextOp : Op<Simt_Dialect, "release_next"> {
  let summary = "Lets the launch's next stage start, up to its first access";
  let assemblyFormat = "attr-dict";
}

def Simt_MendNaNOp : Simt_Op<"mend_nan", [SameOperandsAndResultType]> {
  let summary = "x, with NaNs that the chip may take for clean";
  let description = [{
    A chip whose `simt.narrow` makes use of `clean_nan` replaces each NaN by one
    that fits a bf16. On any other this does nothing.
  }];
  let arguments = (ins
    AnyTypeOf<[F32, FixedVectorOfRankAndType<[1], [F32]>]>:$operand);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

def Simt_NarrowOp : Simt_Op<"narrow"> {
  let summary = "The bits of the nearest values of a narrower format";
  let description = [{
    Ties go to even, and a NaN stays one where the format has any. Formats of 8
    bits or fewer saturate, and e2m1 packs two values into each byte.
    `clean_nan` carries the promise of `lw.clean_nan`.
  }];
  let arguments = (ins
    FixedVectorOfRankAndType<[1], [F32]>:$operand, Simt_Encoding:$encoding,
    UnitAttr:$clean_nan);
  let results = (outs FixedVectorOfRankAndType<[1], [I8, I16]>:$result);
  let assemblyFormat = [{
    $operand `to` $encoding (`clean_nan` $clean_nan^)? attr-dict
    `:` type($operand) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ElementType getFormat() { return static_cast<ElementType>(getEncoding()); }
  }];
}

#endif // LANEWISE_LOWERING_SIMT_OPS_TD
