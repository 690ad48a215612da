#include "tests/NamedLaunch.h"

#include "ir/layout/IndexMap.h"

using namespace lanewise;

Buffer lanewise::bufferOf(Tensor &tensor) {
  return {.data = tensor.bytes().data(), .rowStride = tensor.shape().back()};
}

Launch NamedLaunch::of(const Signature &signature) const {
  std::map<std::string, uint64_t> values = {{"rows", rows},
                                            {"width", width},
                                            {"batches", batches},
                                            {"pages", pages},
                                            {"page_size", pageSize}};
  for (const auto &[name, buffer] : buffers)
    values.insert({{"data_" + name, reinterpret_cast<uintptr_t>(buffer.data)},
                   {"row_stride_" + name, buffer.rowStride},
                   {"heads_" + name, buffer.heads},
                   {"head_stride_" + name, buffer.headStride},
                   {"table_rows_" + name, buffer.tableRows},
                   {"length_" + name, buffer.tableRows},
                   {"batch_stride_" + name, buffer.batchStride},
                   {"group_stride_" + name, buffer.groupStride},
                   {"page_stride_" + name, buffer.pageStride}});
  for (const auto &[name, bits] : scalars)
    values["scalar_" + name] = bits;
  Launch launch;
  for (const LaunchParameter &parameter : layoutOf(signature).parameters)
    launch.arguments.push_back(values.at(parameter.name));
  return launch;
}
