// The sfpu dialect: the SFPU's instructions, on SSA values.

#ifndef LANEWISE_TARGETS_TENSIX_DIALECT_OPS_TD
#define LANEWISE_TARGETS_TENSIX_DIALECT_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Sfpu_Dialect : Dialect {
  let name = "sfpu";
  let cppNamespace = "::lanewise::sfpu";
  let summary = "Instructions of the Tensix vector unit, before allocation";
  let description = [{
    After selection, a kernel's body is one step of its walk through a tile.
    Scalar `arith` ops run on the RISC-V core, and these ops on the 32 lanes.

    The hardware's lane flags are global state. Here they are operands of
    `select` and `store`, each of which later sets and restores them. So every
    op can be moved on its own, as far as its operands allow.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Sfpu_Lanes<Type element, int width, string what>
    : Type<VectorOfLengthAndType<[32], [element]>.predicate, what,
           "::mlir::VectorType">,
      BuildableType<"::mlir::VectorType::get({32}, $_builder.getIntegerType("
                    # width # "))">;

def Sfpu_Register : Sfpu_Lanes<I32, 32, "32 lanes of 32 bits">;
def Sfpu_Flags : Sfpu_Lanes<I1, 1, "32 lane flags">;

class Sfpu_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::lanewise::sfpu";
}

// The values of these two are the instructions' modifiers.
def Sfpu_Predicate : Sfpu_Enum<"Predicate", "test of a lane's bits", [
  I32EnumAttrCase<"Negative", 0, "negative">,
  I32EnumAttrCase<"NonZero", 2, "nonzero">,
  I32EnumAttrCase<"NonNegative", 4, "nonnegative">,
  I32EnumAttrCase<"Zero", 6, "zero">,
]>;

def Sfpu_CellFormat : Sfpu_Enum<"CellFormat", "format of a Dst cell", [
  I32EnumAttrCase<"Bfloat", 2, "bf16">,
  I32EnumAttrCase<"Float", 3, "fp32">,
  I32EnumAttrCase<"Bits", 4, "bits32">,
]>;

def Sfpu_Stage : Sfpu_Enum<"Stage", "part that a kernel plays in a row", [
  I32EnumAttrCase<"Whole", 0, "whole">,
  I32EnumAttrCase<"Row", 1, "row">,
  I32EnumAttrCase<"Sweep", 2, "sweep">,
  I32EnumAttrCase<"ShortSweep", 3, "short_sweep">,
  I32EnumAttrCase<"Merge", 4, "merge">,
  I32EnumAttrCase<"SetAside", 5, "set_aside">,
]>;

def Sfpu_PlaceAttr : AttrDef<Sfpu_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "Where one part of a view lies in Dst";
  let description = [{
    With the tiles side by side, the call's first column is at Dst column
    `column`. With `whole_tiles` they are a head's own tiles, whose other
    channels keep their bits. With `negated` Dst holds the value's negative.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$view,
    DefaultValuedParameter<"unsigned", "0">:$part,
    "int":$column,
    DefaultValuedParameter<"bool", "false">:$whole_tiles,
    DefaultValuedParameter<"bool", "false">:$negated);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Sfpu_TilingAttr : AttrDef<Sfpu_Dialect, "Tiling"> {
  let mnemonic = "tiling";
  let summary = "Where a kernel's views lie in Dst, and how a call walks them";
  let description = [{
    `sfpu-tile` puts it on a kernel as `sfpu.tiling`, and every later stage
    reads it there. A call covers `columns` of the kernel's columns, which lie
    `step` Dst columns apart. With `by_rows`, a step of the call takes all
    columns of four rows; otherwise it takes one vector of each part. With
    `spans`, those columns are one whole head or group.

    A kernel whose rows do not fit Dst becomes several, each with a `stage`.
    They share `kept` slots at the start of Dst, of which the first `partial`
    hold the reductions that are under way.

    ```mlir
    #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0>, <view = "x", part = 1, column = 32>]
        out [<view = "y", column = 0>]>
    ```
  }];
  let parameters = (ins
    "::lanewise::sfpu::CellFormat":$mode,
    "int":$columns,
    DefaultValuedParameter<"int", "1">:$step,
    DefaultValuedParameter<"bool", "false">:$by_rows,
    DefaultValuedParameter<"bool", "false">:$spans,
    DefaultValuedParameter<"::lanewise::sfpu::Stage", "Stage::Whole">:$stage,
    DefaultValuedParameter<"int", "0">:$kept,
    DefaultValuedParameter<"int", "0">:$partial,
    OptionalArrayRefParameter<"PlaceAttr">:$inputs,
    OptionalArrayRefParameter<"PlaceAttr">:$outputs);
  let assemblyFormat = [{
    `<` struct($mode, $columns, $step, $by_rows, $spans, $stage, $kept, $partial)
    (`in` ` ` `[` $inputs^ `]`)? (`out` ` ` `[` $outputs^ `]`)? `>`
  }];
  let genVerifyDecl = 1;
}

class Sfpu_Between<int min, int max>
    : ConfinedAttr<I32Attr, [IntMinValue<min>, IntMaxValue<max>]>;

class Sfpu_Op<string mnemonic, string opSummary, list<Trait> traits = [Pure]>
    : Op<Sfpu_Dialect, mnemonic, traits> {
  let summary = opSummary;
  let results = (outs Sfpu_Register:$result);
  let assemblyFormat = "attr-dict";
}

class Sfpu_UnaryOp<string mnemonic, string summary, list<Trait> traits = [Pure]>
    : Sfpu_Op<mnemonic, summary, traits> {
  let arguments = (ins Sfpu_Register:$operand);
  let assemblyFormat = "$operand attr-dict";
}

class Sfpu_BinaryOp<string mnemonic, string summary>
    : Sfpu_Op<mnemonic, summary> {
  let arguments = (ins Sfpu_Register:$lhs, Sfpu_Register:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict";
}

//===----------------------------------------------------------------------===//
// From the RISC-V core
//===----------------------------------------------------------------------===//

def Sfpu_ArgumentOp : Sfpu_Op<"argument", "One word of a scalar for draws"> {
  let arguments = (ins StrAttr:$scalar, Sfpu_Between<0, 1>:$word);
  let results = (outs I32:$result);
  let assemblyFormat = "$scalar `word` $word attr-dict";
}

def Sfpu_RowOp : Sfpu_Op<"row", "The first of the step's four rows"> {
  let description = "Only for a kernel that walks its tiles by rows.";
  let results = (outs I32:$result);
}

def Sfpu_SplatOp : Sfpu_Op<"splat", "A scalar in every lane"> {
  let description = [{
    Allocation decides whether it keeps a register, is loaded by SFPLOADI where
    it is needed, or becomes an immediate.
  }];
  let arguments = (ins AnyTypeOf<[F32, I32, I1]>:$scalar);
  let assemblyFormat = "$scalar attr-dict `:` type($scalar)";
}

//===----------------------------------------------------------------------===//
// Dst and the flags
//===----------------------------------------------------------------------===//

def Sfpu_LoadOp : Sfpu_Op<"load", "SFPLOAD, relative to the Dst counter"> {
  let description = "It is pure because it comes before any store there.";
  let arguments = (ins
    StrAttr:$label, Sfpu_CellFormat:$format, Sfpu_Between<0, 1023>:$address);
  let assemblyFormat = "$label $format `at` $address attr-dict";
}

def Sfpu_StoreOp : Sfpu_Op<"store", "SFPSTORE, where all conditions hold",
                           [MemoryEffects<[MemWrite]>]> {
  let arguments = (ins
    Sfpu_Register:$value, Variadic<Sfpu_Flags>:$conditions, StrAttr:$label,
    Sfpu_CellFormat:$format, Sfpu_Between<0, 1023>:$address);
  let results = (outs);
  let assemblyFormat = [{
    $value `,` $label $format `at` $address (`if` $conditions^)? attr-dict
  }];
  let hasVerifier = 1;
}

def Sfpu_RecallOp : Sfpu_Op<"recall", "What an earlier call kept in a slot"> {
  let description = [{
    A slot holds 32 bits for each lane of each row, which all the columns of a
    step share. With `incoming`, it has the results of other parts of the row.
    Like `keep`, this op is for the stages of a kernel before selection.
  }];
  let arguments = (ins Sfpu_Between<0, 1023>:$slot, UnitAttr:$incoming);
  let results = (outs AnyTypeOf<[F32, I32]>:$result);
  let assemblyFormat =
    "(`incoming` $incoming^)? $slot attr-dict `:` type($result)";
}

def Sfpu_KeepOp : Sfpu_Op<"keep", "Leaves a value in a slot, for later calls",
                          [MemoryEffects<[MemWrite]>]> {
  let arguments = (ins
    AnyTypeOf<[F32, I32]>:$value, Sfpu_Between<0, 1023>:$slot,
    UnitAttr:$incoming);
  let results = (outs);
  let assemblyFormat =
    "$value `in` (`incoming` $incoming^)? $slot attr-dict `:` type($value)";
}

def Sfpu_TestOp : Sfpu_Op<"test", "SFPSETCC, issued again for each use"> {
  let arguments = (ins Sfpu_Predicate:$predicate, Sfpu_Register:$operand);
  let results = (outs Sfpu_Flags:$result);
  let assemblyFormat = "$predicate $operand attr-dict";
}

def Sfpu_SelectOp : Sfpu_Op<"select", "SFPMOV, where all conditions hold"> {
  let arguments = (ins
    Sfpu_Register:$true_value, Sfpu_Register:$false_value,
    Variadic<Sfpu_Flags>:$conditions);
  let assemblyFormat =
    "$true_value `if` $conditions `else` $false_value attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

def Sfpu_MadOp : Sfpu_Op<"mad", "SFPMAD, or SFPMULI or SFPADDI: a * b + c"> {
  let description = "Only Blackhole can negate the product or the addend.";
  let arguments = (ins
    Sfpu_Register:$a, Sfpu_Register:$b, Sfpu_Register:$c,
    UnitAttr:$negate_product, UnitAttr:$negate_addend);
  let assemblyFormat = "$a `,` $b `,` $c attr-dict";
}

def Sfpu_MinOp : Sfpu_BinaryOp<"min", "SFPSWAP, keeping the first in order">;
def Sfpu_MaxOp : Sfpu_BinaryOp<"max", "SFPSWAP, keeping the last in order">;
def Sfpu_NegOp : Sfpu_UnaryOp<"neg", "SFPMOV, flipping the sign bit">;
def Sfpu_AbsOp : Sfpu_UnaryOp<"abs", "SFPSETSGN, clearing the sign bit">;
def Sfpu_FloatAbsOp : Sfpu_UnaryOp<"fabs", "SFPABS, which leaves a NaN alone">;
def Sfpu_SetSgnOp : Sfpu_BinaryOp<"setsgn", "SFPSETSGN: lhs, signed as rhs">;
def Sfpu_SetManOp : Sfpu_UnaryOp<"setman", "SFPSETMAN, to a mantissa of 0">;
def Sfpu_ARecipOp : Sfpu_UnaryOp<"arecip", "SFPARECIP, on Blackhole">;

def Sfpu_SetExpOp : Sfpu_Op<"setexp", "SFPSETEXP"> {
  let arguments = (ins Sfpu_Register:$operand, Sfpu_Between<0, 255>:$exponent);
  let assemblyFormat = "$operand `,` $exponent attr-dict";
}

def Sfpu_LutOp : Sfpu_Op<"lut", "SFPLUT with three words, SFPLUTFP32 with six"> {
  let arguments = (ins Sfpu_Register:$operand, DenseI32ArrayAttr:$table);
  let assemblyFormat = "$operand `,` $table attr-dict";
  let hasVerifier = 1;
}

// Neither is pure: both advance the generator.
def Sfpu_RoundOp : Sfpu_UnaryOp<"round", "SFPSTOCHRND, to the nearest bf16",
                                [MemoryEffects<[MemWrite]>]>;
def Sfpu_DrawOp : Sfpu_Op<"draw", "SFPMOV from the generator",
                          [MemoryEffects<[MemWrite]>]>;

//===----------------------------------------------------------------------===//
// Integers and lanes
//===----------------------------------------------------------------------===//

def Sfpu_IAddOp : Sfpu_BinaryOp<"iadd", "SFPIADD">;
def Sfpu_ISubOp : Sfpu_BinaryOp<"isub", "SFPIADD, subtracting">;
def Sfpu_AndOp : Sfpu_BinaryOp<"and", "SFPAND">;
def Sfpu_OrOp : Sfpu_BinaryOp<"or", "SFPOR">;
def Sfpu_XorOp : Sfpu_BinaryOp<"xor", "SFPXOR">;

def Sfpu_ShiftOp : Sfpu_Op<"shift", "SFPSHFT: left, or right if negative"> {
  let description = "Only Blackhole has the arithmetic shift.";
  let arguments = (ins
    Sfpu_Register:$operand,
    ConfinedAttr<SI32Attr, [AttrConstraint<
      CPred<"std::abs(::llvm::cast<::mlir::IntegerAttr>($_self).getSInt()) < 32">,
      "from -31 to 31">]>:$amount,
    UnitAttr:$arithmetic);
  let assemblyFormat = "$operand `,` $amount attr-dict";
}

def Sfpu_LaneOp : Sfpu_Op<"lane", "LReg15: twice the lane's number">;
def Sfpu_RotateOp : Sfpu_UnaryOp<"rotate",
  "SFPSHFT2: each row of eight lanes moves up by one">;

#endif // LANEWISE_TARGETS_TENSIX_DIALECT_OPS_TD
