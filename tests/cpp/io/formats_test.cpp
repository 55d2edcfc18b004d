#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "compute/random.hpp"
#include "compute/simd_targets.hpp"
#include "io/reading.hpp"
// After kernels/simd_targets.hpp.
#include <hwy/targets.h>

namespace twinplane::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Formats = ReadingTest;

constexpr std::string_view kRows =
    "1.5 -2 red -> a;1234.5 3 blue -> b;0.25 4 red -> a;7 5 blue -> b;";

TEST_F(Formats, SpellingsOfOneTableGiveOneResult) {
  const char* const spellings[] = {
      "x,y,c,k\n1.5,-2,red,a\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\n",
      "x,y,c,k\r\n1.5,-2,red,a\r\n1234.5,3,blue,b\r\n.25,+4,red,a\r\n7.,5e0,blue,b",
      "x,y,c,k\r1.5,-2,red,a\r1234.5,3,blue,b\r0.25,4,red,a\r7,5,blue,b\r",
      "\xEF\xBB\xBFx;y;c;k\n1,5;-2;red;a\n1.234,5;3;blue;b\n0,25;4;red;a\n7;5;blue;b\n",
      "x\ty\tc\tk\n1,5\t−2\tred\ta\n1\u00A0234,5\t3\tblue\tb\n0,25\t4\tred\ta\n7\t5\tblue\tb\n",
      "  x   y c  k\n 1.5  -2\tred a \n1234.5 3 blue   b\n0.25 4 red a\n7 5 blue b\n",
      "x|y|c|k\n1.5|(2)|red|a\n$1,234.5|3|blue|b\n$.25|4|red|a\n7|5|blue|b\n",
      "x,y,c,k\n150%,-2,red,a\n123450%,3,blue,b\n25 %,4,red,a\n700%,5,blue,b\n",
      "x,y,c,k\n1.5,-2,red,a\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\n,,,\nSource: us,,,\nNo "
      "more notes\n",
      "x , y , c , k \n1.5 , -2 , red , a \n\"1,234.5\", 3, \"blue\", "
      "b\n0.25,4,Red,a\n7,5,blue,b\n",
      "x,y,c,k\n\"1,5\",-2,red,a\n\"1234,5\",3,blue,b\n\"0,25\",4,red,a\n7,5,blue,b\n",
      "My data, "
      "v2\n\nx,y,c,k\n1.5,-2,red,a\n\n,,,\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\n,,,\n",
      "Title,,,\nRows,4,,\nx,y,c,k\n1.5,-2,red,a\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\n",
      ",x,y,,c,k,\n,1.5,-2,,red,a,\n,1234.5,3,,blue,b,\n,0.25,4,,red,a\n,7,5,,blue,b,\n",
      "```\nx,y,c,k\n１．５,-2,red,a\n1234.5,3,blue,b\n0.25,4,ｒｅｄ,a\n7,5,blue,b\n```\n",
      "sep=;\nx;y;c;k\n1.5;-2;red;a\n1234.5;3;blue;b\n0.25;4;red;a\n7;5;blue;b\n",
      "# made by hand\n# x,y,c,k\n1.5,-2,red,a\n1234.5,3,blue,b\n# "
      "more\n0.25,4,red,a\n7,5,blue,b\n",
      "x,y,c,k\ncm,kg,,\n1.5,-2,red,a\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\nTotal,10,,\n",
      "x,y,c,k\n1.5,-2,red,a\n1234.5,3,blue,b\nx,y,c,k\n0.25,4,red,a\n7,5,blue,b\n",
      "x,y,c,k\n1.5 cm,-2,red,a\n1234.5 cm,3,blue,b\n0.25cm,4,red,a\n7 cm,5,blue,b\n",
      "% Weka\n@RELATION r\n@ATTRIBUTE x REAL\n@attribute 'y' integer\n@attribute c {red,'blue'}\n"
      "@attribute k {a,b}\n@DATA\n1.5,-2,red,a\n1234.5,3,'blue',b % "
      "why\n0.25,4,red,a\n7,5,blue,b\n%\n",
      "@relation r\n@attribute k {a, b}\n@attribute x real[0, 9]\n@attribute y integer [1,2]\n"
      "@attribute c {red, blue}\n@inputs x, y, c\n@outputs k\n@data\na, 1.5, -2, red\n"
      "b, 1234.5, 3, blue\na, 0.25, 4, red\nb, 7, 5, blue\n",
      "@relation r\n@attribute x real\n@attribute y real\n@attribute c {red,blue}\n@attribute k "
      "{a,b}\n"
      "@data\n{0 1.5,1 -2}\n{0 1234.5, 1 3, 2 'blue', 3 b}\n{0 0.25,1 4}\n{0 7,1 5,2 blue,3 b}\n"};
  for (const char* spelling : spellings) {
    SCOPED_TRACE(spelling);
    Dataset data;
    EXPECT_NO_THROW(data = load(spelling));
    EXPECT_EQ(spell(data), kRows);
    EXPECT_EQ(names(data), "x|y|c|k");
  }
}

TEST_F(Formats, AHeaderIsToldFromData) {
  EXPECT_EQ(load("1.5,-2,red,a\n1234.5,3,blue,b\n0.25,4,red,a\n7,5,blue,b\n").x.rows(), 4);
  const std::string words = "low,red,a\nhigh,blue,b\nlow,blue,a\nhigh,red,b\n";
  EXPECT_EQ(load(words).x.rows(), 4);
  EXPECT_EQ(names(load("size,colour,kind\n" + words)), "size|colour|kind");
  const std::string numbers = "0.5,1.5,1\n2.5,3.5,0\n4.5,5.5,1\n6.5,7.5,0\n";
  EXPECT_EQ(names(load("0,1,2\n" + numbers)), "0|1|2");
  EXPECT_EQ(names(load("2019,2020,kind\n" + numbers)), "2019|2020|kind");
  EXPECT_EQ(names(load("2020,2019,kind\n" + numbers)), "2020|2019|kind");
  EXPECT_EQ(load("0,1,1\n" + numbers, {.header = true}).x.rows(), 4);
  EXPECT_EQ(load("0,1,2\n" + numbers + "1,1,2\n", {.header = false}).x.rows(), 6);
  // R gives its row names no name.
  EXPECT_EQ(names(load("x k\nr1 1.5 a\nr2 2 b\nr3 3 a\nr4 4 b\n")), "|x|k");
  // A bad first row is no header, and one with gaps is no title.
  EXPECT_THAT(refused("oops,1.5,1\n" + numbers), HasSubstr("'oops' on line 1"));
  EXPECT_EQ(load(",,,1\n1,2,3,0\n1,2,3,1\n1,2,4,0\n").x.rows(), 4);
}

TEST_F(Formats, ARowThatFitsTheTableIsNoComment) {
  const Dataset data = load("no,x,k\n# 1,1.5,a\nn2,2,b\n# no,x,k\n# 3,3,a\n# so far\nn4,4,b\n");
  EXPECT_EQ(spell(data), "# 1 1.5 -> a;n2 2 -> b;# 3 3 -> a;n4 4 -> b;");
  EXPECT_THAT(notes(data), HasSubstr("skipped lines 4 and 6, each of which is a comment"));
  EXPECT_EQ(spell(load_like(data, "# 3,9\n")), "# 3 9 ;");
  EXPECT_EQ(load("x,k\n1,a\n# 2,b\n3,b\n4,a\n").x.rows(), 3);
}

TEST_F(Formats, ARowOfTotalsIsNoClass) {
  const std::string rows = "k,x,y\na,1,5\nb,2,6\na,3,7\nb,4,8\n";
  EXPECT_EQ(load(rows + "Total,10,26\n", {.label = "k"}).x.rows(), 4);
  EXPECT_EQ(load(rows + "Total,5,9\n", {.label = "k"}).x.rows(), 5);
}

TEST_F(Formats, QuotesHoldDelimitersAndLineEnds) {
  const std::string rows = lines(
      30000, [](int at) { return fmt::format("\"a,\"\"b\"\"\n{}\",5\" pipe,{}", at % 2, at % 2); });
  const Dataset data = load("text,size,k\n" + rows);
  EXPECT_EQ(data.x.rows(), 30000);
  EXPECT_THAT(data.schema.columns[0].categories,
              ::testing::ElementsAre("a,\"b\"\n0", "a,\"b\"\n1"));
  EXPECT_THAT(refused("text,size,k\n" + rows + "a,b\n"),
              HasSubstr("line 60002: the row has 2 cells"));
  EXPECT_THAT(refused("x,k\n1,a\n2,b\n\"3,a\n4,b\n"), HasSubstr("line 4: a quote is never closed"));
}

// Cells of at most so many digits, as programs write them.
std::string random_number(Random& random, Index digits) {
  const double value = (random.uniform() - 0.5) * std::pow(10, random.below(digits) - digits / 3);
  const Index kind = random.below(digits > 4 ? 6 : 2);
  if (kind == 2) return fmt::format("{:.{}e}", value, random.below(digits));
  if (kind == 3) return fmt::format("{:.{}G}", value, 1 + random.below(digits));
  // Near halfway between two doubles.
  if (kind == 4 && digits > 16) return fmt::format("{}.5", (1LL << 52) + random.below(1 << 30));
  return fmt::format("{:.{}f}", value, random.below(digits));
}

TEST_F(Formats, NumbersAreReadToTheLastBitOnEveryInstructionSet) {
  Random random(1);
  for (const Index digits : {4, 8, 21}) {
    std::vector<double> expected;
    const std::string text = lines(20000, [&](int at) {
      const std::string cell = random_number(random, digits);
      expected.push_back(std::strtod(cell.c_str(), nullptr));
      return fmt::format("{},{}", cell, at % 2);
    });
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const Dataset data = load(text);
      hwy::SetSupportedTargetsForTest(0);
      const auto& x = std::get<DenseView<double>>(data.x.layout());
      ASSERT_EQ(x.rows, std::ssize(expected));
      for (Index row = 0; row < x.rows; ++row) {
        ASSERT_EQ(std::bit_cast<std::uint64_t>(x(row, 0)),
                  std::bit_cast<std::uint64_t>(expected[row]))
            << hwy::TargetName(target) << " " << expected[row];
      }
    }
  }
}

// Rows that are split in SIMD and rows that are not, in any mixture and across blocks.
TEST_F(Formats, RegularAndIrregularRowsGiveTheirCells) {
  const std::pair<const char*, const char*> words[] = {
      {"red", "red"},
      {"\"red\"", "red"},
      {"\"a, b\"", "a, b"},
      {"", "nan"},
      {"more than fifteen bytes", "more than fifteen bytes"},
      {"exactly 15 long", "exactly 15 long"},
      {"\"say \"\"x\"\"\"", "say \"x\""},
      {"5'3\"", "5'3\""},
      {"\"two\nlines\"", "two\nlines"},
      {" \"red\" ", "red"}};
  const std::pair<const char*, const char*> numbers[] = {
      {"1.5", "1.5"}, {"-20", "-20"}, {"", "nan"}, {"\"7\"", "7"}, {" 8 ", "8"}, {"NA", "nan"}};
  Random random(2);
  for (const double irregular : {0.0, 0.002, 0.3}) {
    std::string expected;
    const std::string text =
        "c,x,d,label\n" + lines(20000, [&](int at) {
          const auto word = [&] {
            return words[random.below(random.uniform() < irregular ? 10 : 6)];
          };
          const auto [first, second] = std::array{word(), word()};
          const auto [cell, number] = numbers[random.below(6)];
          expected += fmt::format("{} {} {} -> k{};", first.second, number, second.second, at % 3);
          return fmt::format("{},{},{},k{}{}", first.first, cell, second.first, at % 3,
                             random.uniform() < irregular ? ",\n" : "");
        });
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const std::string found = spell(load(text));
      hwy::SetSupportedTargetsForTest(0);
      EXPECT_TRUE(found == expected) << hwy::TargetName(target) << " " << irregular;
    }
  }
}

TEST_F(Formats, ShortLinesThatAddUpToARowAreRefused) {
  const std::string rows = lines(50, [](int at) { return fmt::format("1.5,2.5,3.5,{}", at % 2); });
  EXPECT_THAT(refused(rows + "1.5,2.5\n3.5,1\n" + rows), HasSubstr("line 51"));
}

TEST_F(Formats, NearNumbersAreNoNumbers) {
  for (const std::string filler : {"1.5", "1.23456789", "1.2345678901234567"}) {
    const std::string rows =
        lines(20, [&](int at) { return fmt::format("{},{}", filler, at % 2); });
    for (const char* cell : {".", "-", "-.", "1.2.3", "1..2", "1-2", "--1", "e+01", ".e-01",
                             "1e+0x", "1:5", "1.2345678.9", "1e+999"}) {
      EXPECT_THAT(refused(std::string(rows).append(cell).append(",0\n").append(rows)),
                  HasSubstr("on line 21"))
          << cell;
    }
  }
}

TEST_F(Formats, AnAmbiguousCommaIsAskedAbout) {
  const std::string text = "x\tk\n1,234\ta\n2,500\tb\n987\ta\n3,125\tb\n";
  EXPECT_THAT(refused(text), AllOf(HasSubstr("line 2"), HasSubstr("decimal=,")));
  EXPECT_THAT(spell(load(text, {.decimal = "."})), ::testing::StartsWith("1234 "));
  EXPECT_THAT(spell(load(text, {.decimal = ","})), ::testing::StartsWith("1.234 "));
  const std::string points = "x;k\n1.234;a\n2.500;b\n987;a\n3.125;b\n";
  EXPECT_THAT(refused(points), AllOf(HasSubstr("line 2"), HasSubstr("decimal=,")));
  EXPECT_THAT(spell(load(points, {.decimal = ","})), ::testing::StartsWith("1234 "));
}

TEST_F(Formats, TextIsDecodedAsItIsDeclared) {
  const std::string latin = "x,k\n1,a\n2,a\n3,caf\xE9\n4,caf\xE9\n";
  EXPECT_THAT(refused(latin), AllOf(HasSubstr("line 4"), HasSubstr("with encoding")));
  EXPECT_EQ(load(latin, {.encoding = "windows-1252"}).labels.classes[1], "café");
  EXPECT_THAT(refused(latin, {.encoding = "runes"}), HasSubstr("encoding 'runes'"));
  std::string wide = "\xFF\xFE";
  for (const char byte : latin) wide += {byte, '\0'};
  EXPECT_EQ(load(wide).labels.classes[1], "café");
  // Characters and line ends straddle the pieces in which a file is read.
  const Dataset data =
      load(lines(70000, [](int at) { return at % 2 == 0 ? "1,是\r" : "22,否\r"; }));
  EXPECT_EQ(data.x.rows(), 70000);
  EXPECT_EQ(data.labels.classes.size(), 2);
}

TEST_F(Formats, LibsvmStaysSparse) {
  const Dataset data = load("# note\n+1 1:0.5 3:2 # why\n-1 qid:7 2:+1e1 1:1\n\n1\n");
  EXPECT_TRUE(data.x.is_sparse());
  EXPECT_EQ(spell(data), "0.5 0 2 -> 1;1 10 0 -> -1;0 0 0 -> 1;");
  EXPECT_EQ(spell(load_like(data, "1 1:4\n")), "4 0 0 -> 1;");
  const Dataset wider = load_like(data, "2:4 9:1\n3:1\n");
  EXPECT_EQ(spell(wider), "0 4 0 ;0 0 1 ;");
  EXPECT_THAT(notes(wider), HasSubstr("left out 1 value"));

  const Dataset from_zero = load("a 0:1 2:3\nb 1:2\n");
  EXPECT_EQ(spell(from_zero), "1 0 3 -> a;0 2 0 -> b;");
  EXPECT_EQ(spell(load_like(from_zero, "b 1:2\n")), "0 2 0 -> b;");
}

TEST_F(Formats, SparseArffStaysSparse) {
  const Dataset data = load(
      "@relation r\n@attribute x real\n@attribute f {0,1}\n@attribute k {0,1}\n@data\n"
      "{0 2.5}\n{1 1,2 1}\n{}\n{0 1,2 1}\n");
  EXPECT_TRUE(data.x.is_sparse());
  EXPECT_EQ(spell(data), "2.5 0 -> 0;0 1 -> 1;0 0 -> 0;1 0 -> 1;");
}

TEST_F(Formats, OptionsThatDoNotFitAreRefused) {
  const std::string table = "x,x,w,k\n1,2,1,a\n2,3,oops,b\n3,4,1,a\n4,5,1,b\n";
  const std::pair<ReadOptions, std::string> cases[] = {
      {{.delimiter = "ab"}, "delimiter must be tab, space or"},
      {{.decimal = ";"}, "decimal must be . or ,"},
      {{.first_index = 2}, "first_index must be 0 or 1"},
      {{.transpose = true}, "are for MATLAB files"},
      {{.label = "x"}, "several columns named 'x'"},
      {{.weight = "W"}, "'oops' on line 3"},
      {{.label = "k", .ignore = {"3-4"}}, "only one of label, weight, groups and ignore"}};
  for (const auto& [options, message] : cases)
    EXPECT_THAT(refused(table, options), HasSubstr(message));
  EXPECT_THAT(refused("a 1:1\nb 2:1\n", {.weight = "2"}), HasSubstr("weight is for tables"));
}

TEST_F(Formats, ArffMayHaveATitle) {
  const std::string arff =
      "@relation r\n@attribute k {1,2}\n@attribute x real\n@outputs k\n@data\n1,5\n2,6\n1,7\n";
  EXPECT_EQ(spell(load("Survey, 1988\n% by mail\n\nSecond wave\n" + arff)),
            "5 -> 1;6 -> 2;7 -> 1;");
  EXPECT_EQ(load("text,k\n@relation to,a\nplain,b\nplain,a\n").x.rows(), 3);
}

TEST_F(Formats, ArffHasEscapes) {
  const std::string head = "@relation r\n@attribute s string\n@attribute k {a,b}\n@data\n";
  EXPECT_EQ(spell(load(head + "'it\\'s',a\n'x\\ty',b\n")), "it's -> a;x\ty -> b;");
}

TEST_F(Formats, BadFilesAreRefusedByLine) {
  const std::string arff =
      "@relation r\n@attribute x real\n@attribute k {a,b}\n@data\n1,a\n2,b\n3,a\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"x,y,k\n", "no rows of data"},
      {"x,k\n1,a\n2,b\n3,a,9\n4,b\n", "line 4: the row has 3 cells where the table has 2"},
      {"x,y,k\n1,1,a\n2,2,b\n3,3,a\n4,", "line 5: the row has 2 cells"},
      {"x,k\n1,a\ninf,b\n3,a\n4,b\n", "'inf' on line 3"},
      {"x,y,k\n1,5,2,5,a\n3,5,4,5,b\n", "line 1: the header has 3 names, but most rows have 5"},
      {"x,k\n1,5,a\n1,7,b\n", "line 1: the header has 2 names, but most rows have 3"},
      {"x,k\n1,0\n2,1\n3,O\n4,1\n5,0\n6,1\n", "numbers, but for 'O' on line 4"},
      {"{\"x\":1,\"k\":\"a\"}\n", "is JSON"},
      {"1 1:1\n2 1:1 1:2\n", "line 2: the index 1 occurs twice"},
      {"1 1:1\n2 1:1\n2 1:nan\n", "line 3: expected index:value"},
      {"1 1:1\n2 99999999999:1\n", "line 2: the index in '99999999999:1' is above the limit"},
      {"1,2 1:1\n2 1:1\n", "line 1: the row has several labels"},
      {arff + "4,c\n5,a\n6,b\n", "line 8: 'c' is not among the values"},
      {arff + "{5 1}\n", "line 8: each entry needs an index from 0 to 1"},
      {"@relation r\n@attribute x relational\n@data\n", "line 2: the type 'relational'"},
      {"@relation r\n@atribute x real\n@data\n", "line 2: expected @attribute or @data"},
      {"@relation r\n@attribute x real\n", "has no @data line"},
      {arff + "{0 1} 2\n", "line 8: there is more after the row's }"},
      {arff + "4,'a\n", "line 8: a quote is never closed"},
      {"leaf size kind\n1.5 a\n2.5 b\n3.5 a\n", "put quotes around names that hold spaces"},
      {"x,k\n,a\n,b\n,a\n,b\n", "has no values besides the labels"},
      {"\xD0\xCF\x11\xE0 and more", "save it as .xlsx"},
      {"\x1F\x8B\x08 and more", "damaged or cut short"},
      {std::string(1'000'001, ',') + "1\n", "more columns than the limit"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refused(text), HasSubstr(message));
}

}  // namespace
}  // namespace twinplane::testing
