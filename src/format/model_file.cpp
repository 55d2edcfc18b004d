#include "twinplane/model_file.hpp"

#include <fmt/core.h>
#include <libdeflate.h>

#include <fstream>

#include "compute/context.hpp"
#include "compute/message.hpp"
#include "format/body.hpp"
#include "format/libsvm_file.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "twinplane/files.hpp"

// The file is the signature, the version, the body, and the CRC-32 of all that.
namespace twinplane {
namespace {

constexpr std::uint32_t kVersion = model_file::Writer::version;

std::uint32_t extend_checksum(std::uint32_t checksum, std::string_view bytes) {
  return libdeflate_crc32(checksum, bytes.data(), bytes.size());
}

void write_model(const Model& model, const std::function<void(std::string_view)>& sink) {
  // The checksum is slow on single fields, so those are gathered first.
  constexpr std::size_t kPiece = 1 << 14;
  std::uint32_t checksum = 0;
  std::string gathered;
  const auto send = [&](std::string_view bytes) {
    checksum = extend_checksum(checksum, bytes);
    sink(bytes);
  };
  model_file::Writer writer([&](std::string_view bytes) {
    if (gathered.size() + bytes.size() < kPiece) {
      gathered += bytes;
      return;
    }
    send(gathered);
    gathered.clear();
    send(bytes);
  });
  writer.numbers(kModelSignature.data(), kModelSignature.size());
  writer.numbers(&kVersion, 1);
  model_file::write_body(writer, model.data());
  send(gathered);
  model_file::Writer(sink).numbers(&checksum, 1);
}

// A wrong byte or two does not make a model some other kind of file.
bool starts_as_model(std::string_view bytes) {
  const std::size_t count = std::min(bytes.size(), kModelSignature.size());
  int wrong = 0;
  for (std::size_t at = 0; at < count; ++at) wrong += bytes[at] != kModelSignature[at] ? 1 : 0;
  return count > 0 && wrong <= (count == kModelSignature.size() ? 2 : 0);
}

void require_model(std::string_view bytes, std::string_view name) {
  if (starts_as_model(bytes)) return;
  throw DataError(fmt::format("{} is {}not a twinplane model; `train` and `tune` write one with -o",
                              name, bytes.empty() ? "empty, " : ""));
}

void require_storable(const Model& model) {
  if (!model.settings().kernel_function()) return;
  throw OptionError(
      message("a model whose {} is a function cannot be saved, since a file cannot hold the "
              "function; use a built-in kernel or a precomputed one, or in Python pickle the "
              "estimator",
              option("kernel")));
}

Model read_model(std::string_view bytes, std::string_view name,
                 const KernelFunction& function = {}) {
  require_model(bytes, name);
  std::uint32_t checksum = 0;
  try {
    model_file::require(bytes.size() >= kModelSignature.size() + sizeof kVersion + sizeof checksum,
                        "it is cut short");
    const std::string_view checked = bytes.substr(0, bytes.size() - sizeof checksum);
    model_file::Reader(bytes.substr(checked.size())).numbers(&checksum, 1);
    model_file::require(
        checksum == extend_checksum(0, checked) && bytes.starts_with(kModelSignature),
        "its checksum is wrong, so it was changed or cut short");
    model_file::Reader reader(checked.substr(kModelSignature.size()));
    reader.numbers(&reader.version, 1);
    if (reader.version < 1 || reader.version > kVersion) {
      throw DataError(
          fmt::format("{} has model format {}, and this twinplane reads formats 1 to {}; "
                      "install a newer release",
                      name, reader.version, kVersion));
    }
    ModelData model = model_file::read_body(reader, function);
    model_file::validate(model);
    return Model(std::move(model));
  } catch (const model_file::Malformed& problem) {
    throw DataError(fmt::format("{} is a damaged model: {}; copy it again, or train it again", name,
                                problem.what()));
  } catch (const OptionError& problem) {
    throw DataError(fmt::format("{} may need a newer twinplane: {}", name, problem.what()));
  }
}

}  // namespace

bool is_model_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kModelSignature.size(), '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return starts_as_model(start) || starts_as_libsvm(start);
}

void save(const Model& model, const std::filesystem::path& path) {
  require_storable(model);
  OutputFile file(path);
  write_model(model, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

Model load(const std::filesystem::path& path) {
  Context context;
  const InputFile input(path, [&] { context.checkpoint(); });
  const std::string start = input.first_bytes(kModelSignature.size());
  if (!starts_as_libsvm(start)) require_model(start, input.name());
  context.require_memory(2.0 * input.size(), "loading " + input.name(), "use a larger machine");
  Buffer<char> bytes(input.size());
  const std::string_view all(bytes.data(), input.read_at(0, bytes));
  return starts_as_libsvm(all) ? to_model(parse_libsvm(all, input.name()))
                               : read_model(all, input.name());
}

std::size_t size_in_bytes(const Model& model) {
  std::size_t size = kModelSignature.size() + sizeof kVersion + sizeof(std::uint32_t);
  model_file::Writer counter([&](std::string_view bytes) { size += bytes.size(); });
  model_file::write_body(counter, model.data());
  return size;
}

void write_bytes(const Model& model, char* out) {
  write_model(model, [&](std::string_view bytes) { out += bytes.copy(out, bytes.size()); });
}

std::string to_bytes(const Model& model) {
  require_storable(model);
  std::string bytes(size_in_bytes(model), '\0');
  write_bytes(model, bytes.data());
  return bytes;
}

Model from_bytes(std::string_view bytes) { return read_model(bytes, "this"); }

Model from_bytes(std::string_view bytes, const KernelFunction& function) {
  return read_model(bytes, "this", function);
}

}  // namespace twinplane
