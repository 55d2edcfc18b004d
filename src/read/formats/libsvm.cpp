#include <algorithm>

#include "read/formats/formats.hpp"
#include "read/text/cells.hpp"

// Each line is: [label] [qid:n] index:value index:value … [# comment]
namespace twinplane {
namespace {

std::string_view word_at(const char* first) {
  const char* stop = first;
  while (!is_blank(*stop) && *stop != '\n') ++stop;
  return {first, stop};
}

const char* after_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

const char* next_word(std::string_view word) { return after_blanks(word.data() + word.size()); }

bool ends_row(const char* at) { return *at == '\n' || *at == '#'; }
bool has_colon(std::string_view word) { return word.find(':') != std::string_view::npos; }

// In a test file of a precomputed kernel, index 0 may hold anything.
bool is_placeholder(std::string_view word) { return word == "0:?"; }

bool is_entry(std::string_view word) {
  const std::size_t colon = word.find(':');
  return has_colon(word) && colon > 0 && word.find_first_not_of(kDigits) == colon &&
         (parse_number(word.substr(colon + 1)) || is_placeholder(word));
}

// Returns the entry's end.
const char* parse_entry(const char* at, const char* end, ChunkWriter& writer) {
  const char* next = at;
  Index index = 0;
  for (; *next >= '0' && *next <= '9' && index <= kMaxSparseColumns; ++next) {
    index = 10 * index + (*next - '0');
  }
  if (index > kMaxSparseColumns) {
    writer.fail(fmt::format("the index in {} is above the limit of {}", excerpt(word_at(at)),
                            kMaxSparseColumns));
  }
  double value = 0;
  const char* stop = nullptr;
  if (next > at && *next == ':') {
    stop = scan_number(next + (next[1] == '+' && next[2] != '-' ? 2 : 1), end, '.', value);
  }
  if (stop == nullptr && is_placeholder(word_at(at))) stop = next + 2;
  if (stop == nullptr || !(is_blank(*stop) || ends_row(stop))) {
    writer.fail(fmt::format("expected index:value with a finite number, such as 3:0.5, not {}",
                            excerpt(word_at(at))));
  }
  writer.put_entry(index, value);
  return stop;
}

void parse_block(const TextBlock& block, ChunkWriter writer) {
  const char* const end = block.text.data() + block.text.size();
  Index line = block.first_line;
  for (const char* at = block.text.data(); at != end; at = std::find(at, end, '\n') + 1, ++line) {
    at = after_blanks(at);
    if (ends_row(at)) continue;
    writer.add_rows(line);
    const std::string_view word = word_at(at);
    const std::string_view label = word.substr(0, has_colon(word) ? 0 : word.size());
    if (label.find(',') != std::string_view::npos) {
      writer.fail(
          fmt::format("the row has several labels, {}, and may have only one", excerpt(label)));
    }
    writer.put(0, label);
    at = next_word(label);
    if (*at == 'q' && word_at(at).starts_with("qid:")) at = next_word(word_at(at));
    while (!ends_row(at)) at = after_blanks(parse_entry(at, end, writer));
    writer.end_entries();
  }
}

class LibsvmTable final : public Table {
 public:
  LibsvmTable(const Source& source, TextFile text)
      : Table(source.context, text.name(), source.options), text_(std::move(text)) {
    format = "LIBSVM";
    number_entries();
    estimated_rows = count_lines(text_.head()) * text_.heads();
    estimated_entries = std::ranges::count(text_.head(), ':') * text_.heads();
  }

  void scan(std::string_view stage, const Selection& selection,
            const ChunkVisitor& visit) override {
    const ChunkPlan plan(*this, selection);
    const auto parse = [&](const TextBlock& block, Chunk& chunk) {
      parse_block(block, {plan, chunk});
    };
    text_.scan(context, stage, {}, parse, visit);
  }

 private:
  TextFile text_;
};

bool is_libsvm(std::string_view head) {
  constexpr Index kLines = 50;
  constexpr std::size_t kNone = std::string_view::npos;
  Index alike = 0;
  Index unlike = 0;
  while (!head.empty() && alike + unlike < kLines) {
    const char* at = after_blanks(take_line(head).data());
    if (ends_row(at)) continue;
    const std::string_view first = word_at(at);
    const std::string_view second = word_at(next_word(first));
    // A date and a time of day are no label and entry.
    const bool may_be_label = first.find_first_of(";/\"") == kNone && first.find('-', 1) == kNone;
    if (ends_row(second.data())) {
      alike += is_entry(first) ? 1 : 0;
      unlike += first.find_first_of(",;") != kNone ? 1 : 0;
    } else if ((may_be_label || parse_number(first) || is_entry(first)) &&
               (is_entry(second) || second.starts_with("qid:"))) {
      const char* const third = next_word(second);
      ++(ends_row(third) || has_colon(word_at(third)) ? alike : unlike);
    } else {
      ++(is_entry(second) && first.find_first_of(kDigits) == kNone ? alike : unlike);
    }
  }
  return alike > 0 && alike >= unlike;
}

}  // namespace

std::unique_ptr<Table> open_libsvm(const Source& source, const TextFile& text) {
  if (!source.options.delimiter.empty() || !is_libsvm(text.head())) return nullptr;
  return std::make_unique<LibsvmTable>(source, text);
}

}  // namespace twinplane
