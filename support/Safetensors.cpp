// Reads and writes safetensors. No memory is taken for a tensor until the whole
// header has been checked against the size of the file.

#include "lanewise/support/Safetensors.h"

#include "lanewise/support/Json.h"
#include "support/Files.h"
#include "support/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace lanewise;

namespace {
struct StoredType {
  ElementType type;
  std::string_view name;
};

/// One tensor as the header describes it.
struct Entry {
  std::string name;
  /// Absent for a tensor that is left out.
  std::optional<ElementType> type;
  Shape shape;
  uint64_t begin, end;
};
} // namespace

static constexpr size_t lengthBytes = 8;
static constexpr char metadataKey[] = "__metadata__";

static constexpr StoredType storedTypes[] = {
    {ElementType::Bool, "BOOL"},
    {ElementType::U8, "U8"},
    {ElementType::I8, "I8"},
    {ElementType::U16, "U16"},
    {ElementType::I16, "I16"},
    {ElementType::U32, "U32"},
    {ElementType::I32, "I32"},
    {ElementType::U64, "U64"},
    {ElementType::I64, "I64"},
    {ElementType::F8E4M3FN, "F8_E4M3"},
    {ElementType::F8E4M3FNUZ, "F8_E4M3FNUZ"},
    {ElementType::F8E5M2, "F8_E5M2"},
    {ElementType::F8E5M2FNUZ, "F8_E5M2FNUZ"},
    {ElementType::F16, "F16"},
    {ElementType::BF16, "BF16"},
    {ElementType::F32, "F32"},
    {ElementType::F64, "F64"},
    {ElementType::Complex64, "C64"},
};

static std::optional<std::string_view> storedName(ElementType type) {
  for (const StoredType &stored : storedTypes)
    if (stored.type == type)
      return stored.name;
  return std::nullopt;
}

static Result<std::optional<ElementType>> readType(const Json &entry,
                                                   bool isNeeded) {
  auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string())
    return invalidArgument("'dtype' must be a string");
  const auto &name = field->get_ref<const std::string &>();
  if (std::optional type = parseElementType(name); type && storedName(*type))
    return type;
  if (!isNeeded)
    return std::nullopt;
  std::vector<std::string> choices;
  for (const StoredType &stored : storedTypes)
    choices.emplace_back(stored.name);
  return unknownChoice("dtype", name, choices);
}

static Result<Shape> readSizes(const Json &entry, const char *key,
                               size_t most) {
  auto field = entry.find(key);
  if (field == entry.end() || !field->is_array())
    return invalidArgument(formatText("'{0}' must be a list", key));
  if (field->size() > most)
    return invalidArgument(
        formatText("'{0}' is longer than the limit of {1}", key, most));
  Shape sizes;
  for (const Json &item : *field) {
    std::optional<int64_t> size = asInteger(item);
    if (!size || *size < 0)
      return invalidArgument(formatText(
          "'{0}' must hold whole numbers from 0 to 2^63 - 1, not {1}", key,
          quote(item.dump())));
    sizes.push_back(*size);
  }
  return sizes;
}

static Result<Entry> readEntry(const std::string &name, const Json &entry,
                               bool isNeeded) {
  if (!entry.is_object())
    return invalidArgument(
        "must be an object with 'dtype', 'shape' and 'data_offsets'");
  LW_ASSIGN(std::optional<ElementType> type, readType(entry, isNeeded));
  LW_ASSIGN(Shape shape, readSizes(entry, "shape", maxSafetensorsRank));
  LW_ASSIGN(Shape offsets, readSizes(entry, "data_offsets", 2));
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    return invalidArgument("'data_offsets' must be [begin, end], not " +
                           formatShape(offsets));
  uint64_t begin = offsets[0], end = offsets[1];
  LW_ASSIGN(size_t bytes, type ? tensorByteSize(*type, shape) : end - begin);
  if (end - begin != bytes)
    return invalidArgument(formatText(
        "{0} of shape {1} takes {2} bytes, but 'data_offsets' spans {3}",
        nameOf(*type), formatShape(shape), bytes, end - begin));
  return Entry{name, type, std::move(shape), begin, end};
}

static Status checkMetadata(const Json &metadata) {
  auto isString = [](const Json &value) { return value.is_string(); };
  if (metadata.is_null() ||
      (metadata.is_object() && llvm::all_of(metadata, isString)))
    return {};
  return invalidArgument(
      formatText("'{0}' must map names to strings", metadataKey));
}

static Result<std::vector<Entry>> readHeader(std::string_view text,
                                             const TensorFilter &isNeeded) {
  Result<Json> header = parseJson(text);
  LW_TRY(header.status().in("header"));
  if (!header->is_object())
    return invalidArgument("the header must be a JSON object");
  std::vector<Entry> entries;
  for (const auto &item : header->items()) {
    if (item.key() == metadataKey) {
      LW_TRY(checkMetadata(item.value()));
      continue;
    }
    Result<Entry> entry =
        readEntry(item.key(), item.value(), isNeeded(item.key()));
    LW_TRY(entry.status().in("tensor " + quote(item.key())));
    entries.push_back(*std::move(entry));
  }
  return entries;
}

static Status checkCoverage(std::vector<Entry> &entries, uint64_t dataBytes) {
  llvm::sort(entries, [](const Entry &a, const Entry &b) {
    return std::tie(a.begin, a.end, a.name) < std::tie(b.begin, b.end, b.name);
  });
  uint64_t covered = 0;
  for (const Entry &entry : entries) {
    if (entry.end > dataBytes)
      return invalidArgument(
          formatText("the file is cut short: tensor {0} ends at byte {1} of "
                     "the data, which has {2}",
                     quote(entry.name), entry.end, dataBytes));
    if (entry.begin != covered)
      return invalidArgument(formatText(
          "tensor {0} starts at byte {1}, {2} the data before it ends at {3}",
          quote(entry.name), entry.begin,
          entry.begin < covered ? "an overlap:" : "a gap:", covered));
    covered = entry.end;
  }
  if (covered != dataBytes)
    return invalidArgument(
        formatText("{0} bytes follow the last tensor", dataBytes - covered));
  return {};
}

static Result<TensorMap> parse(std::string_view bytes,
                               const TensorFilter &isNeeded) {
  if (bytes.size() < lengthBytes)
    return invalidArgument("the file is cut short: safetensors starts with an "
                           "8-byte header length");
  uint64_t headerBytes = llvm::support::endian::read64le(bytes.data());
  bytes.remove_prefix(lengthBytes);
  if (headerBytes > maxSafetensorsHeaderBytes)
    return invalidArgument(
        formatText("not a safetensors file: its header length of {0} bytes is "
                   "past the limit of {1} MiB",
                   headerBytes, maxSafetensorsHeaderBytes >> 20));
  if (headerBytes > bytes.size())
    return invalidArgument(formatText(
        "the file is cut short: it has {0} of the header's {1} bytes",
        bytes.size(), headerBytes));

  LW_ASSIGN(std::vector<Entry> entries,
            readHeader(bytes.substr(0, headerBytes), isNeeded));
  auto data = std::as_bytes(std::span(bytes.substr(headerBytes)));
  LW_TRY(checkCoverage(entries, data.size()));

  TensorMap tensors;
  for (Entry &entry : entries) {
    if (!entry.type)
      continue;
    Tensor tensor(*entry.type, std::move(entry.shape));
    llvm::copy(data.subspan(entry.begin, entry.end - entry.begin),
               tensor.bytes().begin());
    tensors.emplace(std::move(entry.name), std::move(tensor));
  }
  return tensors;
}

Result<TensorMap> lanewise::parseSafetensors(std::string_view bytes) {
  return parse(bytes, [](std::string_view) { return true; });
}

Result<TensorMap> lanewise::readSafetensors(const std::string &path,
                                            const TensorFilter &isNeeded) {
  LW_ASSIGN(auto buffer, readFile(path));
  Result<TensorMap> tensors = parse(buffer->getBuffer(), isNeeded);
  LW_TRY(tensors.status().in(path));
  return tensors;
}

Result<std::string> lanewise::printSafetensors(const TensorMap &tensors,
                                               const TensorMetadata &metadata) {
  // The widest types go first, which keeps every element aligned.
  auto ordered = llvm::to_vector(llvm::make_pointer_range(tensors));
  llvm::sort(ordered, [](const auto *a, const auto *b) {
    unsigned aBytes = byteSize(a->second.type());
    unsigned bBytes = byteSize(b->second.type());
    return aBytes != bBytes ? aBytes > bBytes : a->first < b->first;
  });

  Json header = Json::object();
  for (const auto &[key, value] : metadata)
    header[metadataKey][key] = value;
  size_t dataBytes = 0;
  for (const auto &[name, tensor] : llvm::make_pointee_range(ordered)) {
    std::optional<std::string_view> type = storedName(tensor.type());
    if (!type || name == metadataKey)
      return unsupported(formatText("safetensors cannot hold a {0} tensor {1}",
                                    nameOf(tensor.type()), quote(name)));
    size_t begin = std::exchange(dataBytes, dataBytes + tensor.bytes().size());
    header[name] = {{"dtype", *type},
                    {"shape", tensor.shape()},
                    {"data_offsets", {begin, dataBytes}}};
  }

  std::string text = header.dump(-1, ' ', /*ensure_ascii=*/false,
                                 Json::error_handler_t::replace);
  text.resize(llvm::alignTo(text.size(), lengthBytes), ' ');
  std::string file(lengthBytes, '\0');
  llvm::support::endian::write64le(file.data(), text.size());
  file.reserve(lengthBytes + text.size() + dataBytes);
  file += text;
  for (const auto *entry : ordered) {
    std::span<const std::byte> data = entry->second.bytes();
    file.append(reinterpret_cast<const char *>(data.data()), data.size());
  }
  return file;
}

Status lanewise::writeSafetensors(const std::string &path,
                                  const TensorMap &tensors,
                                  const TensorMetadata &metadata) {
  LW_ASSIGN(std::string bytes, printSafetensors(tensors, metadata));
  return writeFile(path, bytes);
}
