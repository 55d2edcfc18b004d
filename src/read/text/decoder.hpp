#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>

#include "compute/message.hpp"
#include "data/spelling.hpp"

namespace twinplane {

/// Turns bytes into UTF-8, piece by piece.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw OptionError(
          message("{} {} is not known; `iconv --list` shows the names, such as latin1",
                  option("encoding"), excerpt(encoding)));
    }
    converter_.reset(converter);
  }

  /// Moves the characters of `bytes` to the end of `text`. One that is cut in two stays, for the
  /// next piece. False at bytes that are no character.
  bool decode(std::string& bytes, std::string& text) const {
    char* in = bytes.data();
    std::size_t in_left = bytes.size();
    std::size_t room = 4 * in_left + 16;
    text.resize(text.size() + room);
    char* out = &text[text.size() - room];
    const bool is_text =
        iconv(converter_.get(), &in, &in_left, &out, &room) != SIZE_MAX || errno == EINVAL;
    text.resize(text.size() - room);
    bytes.erase(0, bytes.size() - in_left);
    return is_text;
  }

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               iconv_close};
};

}  // namespace twinplane
