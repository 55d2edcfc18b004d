#include "read/text/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <mutex>
#include <thread>

#include "compute/parallel.hpp"
#include "platform/memory.hpp"
#include "read/text/decoder.hpp"
#include "read/text/regular_rows.hpp"

namespace twinplane {
namespace {

// With the numbers parsed from it, a block stays in a core's own cache.
constexpr std::size_t kBlockBytes = std::size_t{1} << 18U;
constexpr std::size_t npos = std::string_view::npos;

Index count_bytes(std::string_view text, const auto& counts) {
  constexpr std::size_t kRun = 240;  // A fixed count, which the compiler turns into SIMD.
  Index count = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    unsigned char in_run = 0;
#pragma GCC unroll 15
    for (std::size_t i = 0; i < kRun; ++i) in_run += counts(text[i]) ? 1 : 0;
    count += in_run;
  }
  return count + std::ranges::count_if(text, counts);
}

// Whether only blanks lie between a cell's start and `at`.
bool starts_cell(std::string_view text, std::size_t at, char delimiter) {
  while (at > 0 && text[at - 1] != delimiter && is_blank(text[at - 1]) && delimiter != ' ') --at;
  return at == 0 || text[at - 1] == delimiter || text[at - 1] == '\n' || is_blank(text[at - 1]);
}

// The length of the rows that end in `text`, which starts at a row.
std::size_t whole_rows(std::string_view text, const RowExtent& extent) {
  std::size_t end = 0;
  for (Index line = 0; line < extent.block_lines && text.find('\n', end) != npos; ++line)
    end = text.find('\n', end) + 1;
  if (extent.block_lines > 0) return end;
  if (!extent.delimiter || text.find('"') == npos) return text.rfind('\n') + 1;
  for (std::size_t at = end = skip_quoted_rows(text, *extent.delimiter); at != npos;) {
    const std::size_t quote = text.find('"', at);
    const std::size_t line_end = text.substr(at, quote - at).rfind('\n');
    if (line_end != npos) end = at + line_end + 1;
    if (quote == npos) break;
    at = starts_cell(text, quote, *extent.delimiter) ? after_closing_quote(text, quote) : quote + 1;
  }
  return end;
}

// A byte-order mark at the `start` of a file overrules the given name.
std::string declared_encoding(std::string_view start, const std::string& given) {
  if (start.starts_with(std::string_view("\xFF\xFE\0\0", 4))) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  if (start.starts_with(kByteOrderMark) || given.empty()) return "UTF-8";
  return given == "latin-1" ? "latin1" : given;  // iconv lacks Python's spelling.
}

// Cuts a file's text into blocks: unpacked, decoded to UTF-8, and with "\n" as its only line end.
class BlockCutter {
 public:
  BlockCutter(const InputFile& input, std::string encoding, const RowExtent& extent)
      : input_(input),
        // zlib passes a file that is not packed through as it is.
        file_(gzdopen(input.new_descriptor(), "rb"), gzclose),
        encoding_(std::move(encoding)),
        extent_(extent) {
    if (!file_) cannot_read();
    fill(extent.offset + 1);
    line_ += count_lines(std::string_view(held_).substr(0, extent.offset));
    held_.erase(0, extent.offset);
  }

  bool done() const { return ended_ && held_.empty(); }
  double fraction() const {
    return static_cast<double>(gzoffset(file_.get())) / std::max<double>(1, input_.size());
  }
  std::size_t bytes_read() const { return bytes_read_; }

  void next(TextBlock& block, std::size_t wanted = kBlockBytes) {
    // Reading into the block's own memory keeps the text in the cache of the core that parses it.
    block.bytes = held_;
    block.bytes.swap(held_);
    std::size_t length = 0;
    for (; length == 0 && !done(); wanted = std::min(2 * wanted, kMaxLineBytes + 1)) {
      fill(wanted);
      length = ended_ && extent_.block_lines == 0 ? held_.size() : whole_rows(held_, extent_);
      if (length == 0 && held_.size() > kMaxLineBytes) {
        throw DataError(
            fmt::format("{}, line {}: the line is longer than the limit of {}, or a quote on it is "
                        "never closed",
                        input_.name(), line_, format_bytes(kMaxLineBytes)));
      }
    }
    block.first_line = line_;
    line_ += count_lines(std::string_view(held_).substr(0, length));
    block.bytes.assign(held_, length);
    block.bytes.swap(held_);
    block.bytes.resize(length);
    block.bytes.append(TextBlock::kPadding, '\0');
    block.text = std::string_view(block.bytes).substr(0, length);
    block.is_last = done();
  }

 private:
  void fill(std::size_t wanted) {
    while (!ended_ && held_.size() < wanted) {
      const std::size_t from = held_.size();
      ended_ = !unpack_piece();
      const bool decoded = decode(from);
      unify_line_ends(from);
      bytes_read_ += held_.size() - from;
      if (!decoded) {
        throw DataError(
            message("{}, line {}: the bytes are not {} text; if this is a text file, name its "
                    "encoding with {}, such as windows-1252, GBK or UTF-16LE",
                    input_.name(), line_ + count_lines(held_), encoding_, option("encoding")));
      }
      if (ended_ && held_.ends_with('\x1A')) held_.pop_back();  // DOS's end of file.
      if (ended_ && !held_.empty() && !held_.ends_with('\n')) held_ += '\n';
    }
  }

  // Returns whether more may follow.
  bool unpack_piece() {
    constexpr int kPieceBytes = 1 << 17;
    const std::size_t from = held_.size();
    held_.resize(from + kPieceBytes);
    const int count = gzread(file_.get(), &held_[from], kPieceBytes);
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) cannot_read();
    if (error != Z_OK || count < 0) {
      throw DataError(fmt::format("{} is a gzip file that is damaged or cut short", input_.name()));
    }
    held_.resize(from + count);
    if (unpacks_too_far(static_cast<double>(gzoffset(file_.get())),
                        static_cast<double>(gztell(file_.get())))) {
      throw DataError(fmt::format(
          "{} unpacks to over {} and over {} times its size, which is the limit; unpack it first",
          input_.name(), format_bytes(kAlwaysUnpacked), kMaxUnpackRatio));
    }
    return count == kPieceBytes;
  }

  // False, with the text ending before them, at bytes that are no character.
  bool decode(std::size_t from) {
    const bool is_first = !decoder_;
    if (is_first) decoder_.emplace(encoding_ = declared_encoding(held_, encoding_));
    const auto is_special = [](char byte) { return static_cast<signed char>(byte) <= 0; };
    const std::string_view piece = std::string_view(held_).substr(from);
    if (encoding_ == "UTF-8" && waiting_.empty() && count_bytes(piece, is_special) == 0)
      return true;
    waiting_ += piece;
    held_.resize(from);
    const bool decoded = decoder_->decode(waiting_, held_) && (!ended_ || waiting_.empty());
    if (is_first && held_.starts_with(kByteOrderMark)) held_.erase(0, kByteOrderMark.size());
    const std::size_t zero = held_.find('\0', from);
    if (zero != npos) held_.resize(zero);
    return decoded && zero == npos;
  }

  void unify_line_ends(std::size_t from) {
    std::size_t kept = from;
    for (std::size_t at = from; at < held_.size();) {
      if (std::exchange(after_return_, false) && held_[at] == '\n') ++at;
      const std::size_t stop = std::min(held_.find('\r', at), held_.size());
      if (kept != at) std::memmove(&held_[kept], &held_[at], stop - at);
      kept += stop - at;
      after_return_ = stop < held_.size();
      if (after_return_) held_[kept++] = '\n';
      at = stop + 1;
    }
    held_.resize(kept);
  }

  [[noreturn]] void cannot_read() const {
    throw FileError(fmt::format("cannot read {}: {}", input_.name(), system_message()));
  }

  const InputFile& input_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string encoding_;
  std::optional<Decoder> decoder_;
  std::string waiting_;  // The start of a character.
  bool after_return_ = false;
  RowExtent extent_;
  std::string held_;
  std::size_t bytes_read_ = 0;
  Index line_ = 1;
  bool ended_ = false;
};

}  // namespace

Index count_lines(std::string_view text) {
  return count_bytes(text, [](char byte) { return byte == '\n'; });
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

TextFile::TextFile(InputFile input, std::string encoding)
    : input_(std::move(input)), encoding_(std::move(encoding)) {
  constexpr Index kEnoughLines = 20;
  constexpr std::size_t kEnoughBytes = 8'000'000;
  while (count_lines(head_) < kEnoughLines && head_.size() < kEnoughBytes && extend_head()) {
  }
}

bool TextFile::extend_head() {
  if (heads_ == 1 || head_bytes_ > kMaxLineBytes) return false;
  head_bytes_ = std::max({kBlockBytes, 2 * head_bytes_, 2 * head_.size()});
  BlockCutter cutter(input_, encoding_, {});
  TextBlock block;
  cutter.next(block, head_bytes_);
  head_ = block.text;
  heads_ = block.is_last ? 1 : cutter.bytes_read() / cutter.fraction() / head_.size();
  return true;
}

void TextFile::scan(Context& context, std::string_view stage_name, const RowExtent& extent,
                    const std::function<void(const TextBlock&, Chunk&)>& parse,
                    const ChunkVisitor& visit) const {
  // Two bytes of text can become eight of a number, and a batch is a second copy.
  constexpr double kBytesPerBlock = 10 * kBlockBytes;
  constexpr int kBlocksPerThread = 8;
  constexpr int kMostBlocks = 64;
  std::vector<Chunk> chunks(
      std::clamp<Index>(context.memory_budget() / 4 / kBytesPerBlock, 1,
                        std::min(kBlocksPerThread * context.threads(), kMostBlocks)));
  Stage stage(context, stage_name, 1);
  BlockCutter cutter(input_, encoding_, extent);
  std::vector<TextBlock> blocks(context.threads());
  std::mutex cutter_mutex;
  double shown = 0;
  for (Index size = 1; !cutter.done(); size = std::ssize(chunks)) {
    // One worker reads and unpacks while the others parse. The earliest failure in the file wins.
    std::vector<std::exception_ptr> failures(size);
    Index count = 0;
    std::size_t bytes = 0;
    bool stopped = false;
    parallel_for(context, size, [&](Index /*task*/, int worker) {
      // A block is read in less time than a sleeping thread takes to wake.
      constexpr int kTries = 1000;
      std::unique_lock lock(cutter_mutex, std::defer_lock);
      for (int tries = 0; tries < kTries && !lock.try_lock(); ++tries) std::this_thread::yield();
      if (!lock) lock.lock();
      if (stopped || cutter.done() || bytes >= 2 * size * kBlockBytes) return;
      const Index at = count++;
      try {
        cutter.next(blocks[worker]);
        bytes += blocks[worker].text.size();
        lock.unlock();
        parse(blocks[worker], chunks[at]);
      } catch (...) {
        if (!lock) lock.lock();
        failures[at] = std::current_exception();
        stopped = true;
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    if (!visit(std::span(chunks).first(count))) return;
    stage.advance(cutter.fraction() - shown);
    shown = cutter.fraction();
  }
}

}  // namespace twinplane
