#include "platform/descriptor.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace twinplane {

std::filesystem::path Descriptor::random_name_in(const Path& folder) {
  std::random_device random;
  return folder / fmt::format(".twinplane-{:08x}{:08x}", random(), random());
}

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace twinplane
