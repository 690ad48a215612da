#include "ir/ViewSyntax.h"

#include "ir/Diagnostics.h"
#include "lanewise/ir/Dialect.h"
#include "mlir/AsmParser/AsmParser.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lanewise;

template <typename Enum>
static ParseResult parseOptionalEnum(AsmParser &parser, Enum &value) {
  for (auto [index, name] : llvm::enumerate(namesOf(value))) {
    if (succeeded(parser.parseOptionalKeyword(name))) {
      value = static_cast<Enum>(index);
      return success();
    }
  }
  return failure();
}

template <typename Enum>
static ParseResult parseEnum(AsmParser &parser, Enum &value) {
  if (succeeded(parseOptionalEnum(parser, value)))
    return success();
  return parser.emitError(parser.getCurrentLocation(), "expected one of ")
         << llvm::join(namesOf(value), ", ");
}

static ParseResult parseItem(AsmParser &parser, int64_t &number) {
  return parser.parseInteger(number);
}

static ParseResult parseItem(AsmParser &parser, double &number) {
  return parser.parseFloat(number);
}

static ParseResult parseItem(AsmParser &parser, HeadGroup &group) {
  if (succeeded(parser.parseOptionalKeyword("none")))
    return success();
  if (parser.parseString(&group.name) || parser.parseInteger(group.headDim) ||
      parser.parseKeyword("at") || parser.parseInteger(group.offset))
    return failure();
  group.whole = succeeded(parser.parseOptionalKeyword("whole"));
  return success();
}

/// `by group<32>`.
static ParseResult parseIndexing(AsmParser &parser, View &view) {
  if (parseEnum(parser, view.indexing))
    return failure();
  return failure(
      succeeded(parser.parseOptionalLess()) &&
      (parser.parseInteger(view.groupSize) || parser.parseGreater()));
}

/// `32`, `n0` or `32 * n0 * n1`.
static ParseResult parseItem(AsmParser &parser, Extent &extent) {
  OptionalParseResult factor = parser.parseOptionalInteger(extent.factor);
  if (factor.has_value() && failed(*factor))
    return failure();
  for (bool isFirst = !factor.has_value();
       isFirst || succeeded(parser.parseOptionalStar()); isFirst = false) {
    StringRef name;
    if (parser.parseKeyword(&name))
      return failure();
    extent.names.push_back(name.str());
  }
  return success();
}

static ParseResult parseItem(AsmParser &parser, RowTerm &term) {
  if (parseItem(parser, term.divisor))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("mod")))
    return parseItem(parser, term.extent);
  term.extent = 0;
  return success();
}

static ParseResult parseContents(AsmParser &parser, std::string &contents) {
  std::string text;
  if (parser.parseString(&text))
    return failure();
  StringRef digits = text;
  if (!digits.consume_front("0x") || digits.size() % 2 != 0 ||
      !llvm::tryGetFromHex(digits, contents))
    return parser.emitError(parser.getCurrentLocation(),
                            "expected \"0x\" and two hex digits for each byte");
  return success();
}

template <typename T>
static ParseResult parseList(AsmParser &parser, std::vector<T> &items) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseItem(parser, items.emplace_back());
  });
}

void lw::setShape(View &view, const std::vector<Extent> &shape) {
  if (llvm::any_of(shape,
                   [](const Extent &size) { return !size.names.empty(); }))
    view.dynamicShape = shape;
  else
    llvm::append_range(view.shape,
                       llvm::map_range(shape, std::mem_fn(&Extent::factor)));
}

static ParseResult parseShape(AsmParser &parser, View &view) {
  std::vector<Extent> shape;
  if (parseList(parser, shape))
    return failure();
  lw::setShape(view, shape);
  return success();
}

/// Empty if no clause follows.
static OptionalParseResult parseOptionalClause(AsmParser &parser, View &view) {
  auto next = [&](StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  };
  if (succeeded(parseOptionalEnum(parser, view.access)))
    return success();
  if (next("by"))
    return parseIndexing(parser, view);
  if (next("scatter"))
    return failure(parser.parseString(&view.scatter) ||
                   parser.parseKeyword("or") || parser.parseKeyword("skip"));
  if (next("chunk"))
    return parser.parseInteger(view.chunk);
  if (next("slot_chunk")) {
    view.chunksSlots = true;
    return parser.parseInteger(view.chunk);
  }
  if (next("fallback"))
    return parseList(parser, view.fallback);
  if (next("heads"))
    return parseList(parser, view.heads);
  if (next("axes"))
    return parseList(parser, view.axes);
  if (next("row_map"))
    return parseList(parser, view.rowMap);
  if (next("shape"))
    return parseShape(parser, view);
  if (next("holds"))
    return parseContents(parser, view.contents);
  if (next("batched"))
    view.batched = true;
  else if (next("per_head"))
    view.perHead = true;
  else if (next("strided"))
    view.strided = true;
  else if (next("strided_rows"))
    view.stridedRows = true;
  else if (next("summed"))
    view.summed = true;
  else if (next("saved"))
    view.saved = true;
  else if (next("type_follows_target"))
    view.typeFollowsTarget = true;
  else
    return std::nullopt;
  return success();
}

ParseResult lw::parseView(AsmParser &parser, View &view) {
  SMLoc start = parser.getCurrentLocation();
  StringRef typeName;
  if (parseEnum(parser, view.role) || parser.parseString(&view.name) ||
      parser.parseColon() || parser.parseKeyword(&typeName))
    return failure();
  std::optional<ElementType> type = parseElementType(typeName);
  if (!type)
    return parser.emitError(start, "unknown element type ") << quote(typeName);
  view.type = *type;
  for (;;) {
    OptionalParseResult clause = parseOptionalClause(parser, view);
    if (!clause.has_value())
      break;
    if (failed(*clause))
      return failure();
  }
  if (Status status = validate(view); !status.ok())
    return parser.emitError(start, status.message());
  return success();
}

Result<View> lw::parseView(std::string_view text) {
  std::unique_ptr<MLIRContext> context = createContext();
  Attribute parsed;
  LW_TRY(captureErrors(context.get(), StatusCode::InvalidArgument, [&] {
    parsed =
        parseAttribute("#lw.view<" + std::string(text) + ">", context.get());
    return success(parsed != nullptr);
  }));
  return cast<ViewAttr>(parsed).getValue();
}

static void printItem(AsmPrinter &printer, int64_t number) {
  printer << number;
}

static void printItem(AsmPrinter &printer, double number) {
  printer.printFloat(APFloat(number));
}

static void printItem(AsmPrinter &printer, const HeadGroup &group) {
  if (group.name.empty()) {
    printer << "none";
    return;
  }
  printer.printString(group.name);
  printer << ' ' << group.headDim << " at " << group.offset
          << (group.whole ? " whole" : "");
}

static void printItem(AsmPrinter &printer, const Extent &extent) {
  printer << extent.print();
}

static void printItem(AsmPrinter &printer, const RowTerm &term) {
  printer << term.divisor.print();
  if (term.extent != 0)
    printer << " mod " << term.extent.print();
}

template <typename T>
static void printList(AsmPrinter &printer, StringRef keyword,
                      const std::vector<T> &items) {
  if (items.empty())
    return;
  printer << ' ' << keyword << " [";
  llvm::interleaveComma(items, printer,
                        [&](const T &item) { printItem(printer, item); });
  printer << ']';
}

void lw::printView(AsmPrinter &printer, const View &view) {
  printer << nameOf(view.role) << ' ';
  printer.printString(view.name);
  printer << " : " << nameOf(view.type);
  if (view.typeFollowsTarget)
    printer << " type_follows_target";
  if (view.access != Access::Plain)
    printer << ' ' << nameOf(view.access);
  if (view.indexing != Indexing::Element)
    printer << " by " << nameOf(view.indexing);
  if (view.groupSize > 0)
    printer << '<' << view.groupSize << '>';
  if (view.batched)
    printer << " batched";
  printList(printer, "heads", view.heads);
  if (view.perHead)
    printer << " per_head";
  if (!view.scatter.empty()) {
    printer << " scatter ";
    printer.printString(view.scatter);
    printer << " or skip";
  }
  if (view.chunk > 0)
    printer << (view.chunksSlots ? " slot_chunk " : " chunk ") << view.chunk;
  printList(printer, "fallback", view.fallback);
  printList(printer, "axes", view.axes);
  printList(printer, "row_map", view.rowMap);
  if (view.stridedRows)
    printer << " strided_rows";
  if (view.strided)
    printer << " strided";
  printList(printer, "shape", view.shape);
  printList(printer, "shape", view.dynamicShape);
  if (!view.contents.empty())
    printer << " holds \"0x" << llvm::toHex(view.contents) << '"';
  if (view.summed)
    printer << " summed";
  if (view.saved)
    printer << " saved";
}
