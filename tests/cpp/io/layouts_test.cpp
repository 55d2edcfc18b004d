#include <fmt/core.h>
#include <gtest/gtest.h>

#include "data/labels.hpp"
#include "io/reading.hpp"

namespace twinplane::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Layouts = ReadingTest;
using SparseFiles = ReadingTest;

TEST_F(Layouts, ADecimalCommaIsNoDelimiter) {
  for (const char gap : {'\t', ';', '|', ' '}) {
    for (const char* row : {"3{1},5{0}yes{0}k{1}", "yes{0}3{1},5{0}k{1}", "3{1},5{0}{1}",
                            "3{1},5{0}k{1}", "3{1},5{0}1,25{0}2,5{0}{1}"}) {
      const std::string text =
          lines(40, [&](int at) { return fmt::format(fmt::runtime(row), gap, at % 2); });
      const Dataset data = load(text);
      EXPECT_THAT(spell(data), HasSubstr("31.5 ")) << text;
      EXPECT_EQ(data.labels.classes.size(), 2) << text;
    }
  }
  const auto repeated = [&](const char* row) {
    return spell(load(lines(4, [&](int at) { return fmt::format(fmt::runtime(row), at % 2); })));
  };
  EXPECT_THAT(repeated("1,5\tLee, Ann\t{}"), StartsWith("1.5 Lee, Ann -> 0;"));
  EXPECT_THAT(repeated("1,\t2,\t{}"), StartsWith("1 2 -> 0;"));
  EXPECT_THAT(repeated("1,a;b,{}"), StartsWith("1 a;b -> 0;"));
  EXPECT_THAT(repeated("Room 12,{}"), StartsWith("Room 12 -> 0;"));
  EXPECT_THAT(repeated("1,3 kg,{}"), StartsWith("1 3 -> 0;"));
  EXPECT_THAT(repeated("Room 12 b,{}"), StartsWith("Room 12 b -> 0;"));
}

TEST_F(Layouts, AHeaderMayLackTheNameOfTheFirstColumn) {
  const std::string rows = "sky,1.5,2\nsky,2.5,3\npath,3.5,4\npath,4.5,5\n";
  const Dataset data = load(";;; notes\n\nx,y\n\n" + rows, {.label = "1"});
  EXPECT_EQ(names(data), "x|y|");
  EXPECT_EQ(data.x.rows(), 4);
  // Here the cell too many is a decimal comma.
  EXPECT_THAT(refused("id,x,k\n1,1,5,a\n2,2,5,b\n3,1,5,a\n4,2,5,b\n"), HasSubstr("decimal commas"));
  EXPECT_THAT(refused("k,x\na,1,5\nb,2,5\na,1,7\nb,2,7\n"), HasSubstr("decimal commas"));
}

TEST_F(Layouts, OrangeDeclaresTypesAndRoles) {
  const std::string rows = "a\tp\t1\t0.5\nb\tq\t2\t1.5\na\tr\t1\t2.5\nb\ts\t2\t3.5\n";
  for (const std::string types : {"d\ts\td\tc", "a b\tstring\t1 2\tcontinuous"}) {
    const Dataset data =
        load(fmt::format("k\tname\tlegs\tx\n{}\n\t\t\t\nclass\tmeta\t\t\n{}", types, rows));
    EXPECT_EQ(names(data), "legs|x|k");
    EXPECT_TRUE(data.schema.columns[0].is_text());
    EXPECT_EQ(spell(data), "1 0.5 -> a;2 1.5 -> b;1 2.5 -> a;2 3.5 -> b;");
    EXPECT_EQ(spell(load_like(data, "legs,x\nd,c\n,\n2,7\n")), "2 7 ;");
  }
  EXPECT_EQ(load("x,y,k\nc,d,s\nc,c,c\nd,c,s\nd,d,c\n", {.header = true}).x.rows(), 4);
  EXPECT_EQ(load("x,y,k\nreal,real,text\ncm,kg,-\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n").x.rows(), 4);
}

TEST_F(Layouts, JoinedTablesAreOne) {
  const std::pair<std::string, std::string> tables[] = {{"x,y,k\n", "1.5,2,a\n2.5,3,b\n"},
                                                        {"c,y,k\n", "red,2,a\nblue,3,b\n"},
                                                        {"k,x,y\n", "a,1.5,2\nb,2.5,3\n"},
                                                        {"x,y,k\ncm,kg,\n", "1.5,2,a\n2.5,3,b\n"}};
  for (const auto& [header, rows] : tables) {
    const std::string block = fmt::format("{0}{1}{1}{1}", header, rows);
    const std::string clean = spell(load(fmt::format("{0}{1}{1}{1}", block, rows), {.label = "k"}));
    for (const std::string between : {",,\nSouth site,,\n", "South\n", "2024 survey,,\n\n",
                                      "South site, 2024\nby Ann\n", "\xEF\xBB\xBF"}) {
      const std::string text =
          std::string("North site,,\n").append(block).append(between).append(block);
      EXPECT_EQ(spell(load(text, {.label = "k"})), clean) << text;
    }
  }
  EXPECT_EQ(load("x,y,k\n1,2,a\n3,4,b\nX,Y,K\n1,2,a\n3,4,b\n").x.rows(), 4);
  EXPECT_EQ(load("k,x,y\na,1,2\nb,3,4\nSouth,,\na,1,2\nb,3,4\n", {.label = "k"}).x.rows(), 4);
  const std::string words = "r,u,a\ns,v,b\nr,v,a\ns,u,b\n";
  EXPECT_EQ(load("x,y,k\n" + words + "\"x\",\"y\",\"k\"\n" + words).x.rows(), 8);
  // A row to predict may have nothing but its id.
  const Dataset training = load("c,y,k\nred,2,a\nblue,3,b\nred,2,a\nblue,3,b\n");
  EXPECT_EQ(spell(load_like(training, "id,c,y\np1,red,2\np2,,\np3,red,1\n")),
            "red 2 ;nan nan ;red 1 ;");
}

TEST_F(Layouts, ARepeatedHeaderMayHaveDigits) {
  const std::string rows =
      lines(8, [](int at) { return fmt::format("{}.5,0.{},k{}", at, at, at % 2); });
  for (const std::string header : {"1st,2nd,k\n", "2019,2020,kind\n"}) {
    const std::string block = header + rows;
    const Dataset joined = load(block + block);
    EXPECT_EQ(spell(joined), spell(load(block + rows))) << header;
    EXPECT_THAT(notes(joined), HasSubstr("line 10, which repeats the header"));
  }
  // These copies may well be data.
  EXPECT_EQ(load("0,1,k0\n" + rows + "0,1,k0\n", {.header = true}).x.rows(), 9);
  const Dataset doors = load("x,k\n2,a\n3,b\n5more,a\n2,b\n", {.categorical = {"x"}});
  EXPECT_EQ(spell(load_like(doors, "x\n5more\n2\n3\n5more\n2\n")), "5more ;2 ;3 ;5more ;2 ;");
}

TEST_F(Layouts, AFullStopAfterEachLabelIsIgnored) {
  EXPECT_THAT(load("1,>50K.\n2,<=50K.\n3,>50K.\n4,<=50K.\n").labels.classes,
              ElementsAre("<=50K", ">50K"));
  EXPECT_THAT(load("1,a\n2,b\n3,a.\n4,b.\n").labels.classes, ElementsAre("a", "b"));
  EXPECT_THAT(load("1,cat\n2,misc.\n3,cat\n4,misc.\n").labels.classes, ElementsAre("cat", "misc."));
  EXPECT_EQ(spell(load("c,k\nred,a\nred.,b\nred,a\nblue,b\n")),
            "red -> a;red -> b;red -> a;blue -> b;");
  const std::vector<std::string> classes{"high", "low."};
  EXPECT_EQ(match_class(classes, "High."), 0);
  EXPECT_EQ(match_class(classes, "low"), 1);
}

TEST_F(Layouts, AnAccentSavedTwoWaysIsOneText) {
  const std::string text = "g,c,k\ne\u0301,e\u0301,cafe\u0301\né,é,café\nu,u,tea\nu,u,tea\n";
  const Dataset data = load(text, {.groups = "g", .categorical = {"c"}});
  EXPECT_THAT(data.labels.classes, ElementsAre("café", "tea"));
  EXPECT_THAT(data.schema.columns[0].categories, ElementsAre("u", "é"));
  EXPECT_THAT(data.groups, ElementsAre(0, 0, 1, 1));
  EXPECT_EQ(load("1,e\u0301\n2,u\n3,e\u0301\n4,u\n").labels.classes[0], "e\u0301");
}

TEST_F(Layouts, LongWholeLabelsStayApart) {
  const std::vector<std::string> labels{"9007199254740993", "9007199254740992", "-9007199254740993",
                                        "9223372036854775807", "9007199254740992.0"};
  EXPECT_THAT(make_labels(labels).codes, ElementsAre(2, 1, 0, 3, 1));
  EXPECT_EQ(make_labels(labels).kind, LabelKind::integer);
}

TEST_F(Layouts, ArffHasWeightsCommentsAndDeclaredValues) {
  const std::string head =
      "@relation r\n@attribute x real% in {cm}\n@attribute c {NA,'E}U'} % see {x}\n"
      "@attribute k {NA,a,A}\n@data\n";
  for (const std::string rows :
       {"1,NA,NA\n2,'E}U',a,{2}\n?,?,A, { 0.5 } % why\n4,NA,a\n",
        "{0 1}\n{0 2,1 'E}U',2 a},{2}\n{0 ?,1 ?,2 A}, {0.5} % {}\n{0 4,2 a}\n"}) {
    const Dataset data = load(head + rows, {.label = "k"});
    EXPECT_EQ(spell(data), "1 NA -> NA;2 E}U -> a;nan nan -> A;4 NA -> a;");
    EXPECT_THAT(data.weights, ElementsAre(1, 2, 0.5, 1));
    EXPECT_EQ(spell(load_like(data, "x,c,k\n1,NA,NA\n")), "1 NA -> NA;");
  }
  EXPECT_THAT(refused(head + "1,NA,a,{-1}\n"), HasSubstr("line 6: the weight"));
}

TEST_F(SparseFiles, WideArffCostsWhatItHolds) {
  constexpr int kWidth = 20000;
  const std::string text =
      "@relation r\n@attribute k {p,q}\n@attribute name string\n@attribute c {u,v}\n" +
      lines(kWidth, [](int at) { return fmt::format("@attribute w{} real", at); }) + "@data\n" +
      lines(3000,
            [](int at) { return fmt::format("{{0 {},1 n{},{} 2.5}}", "pq"[at % 2], at, 3 + at); });
  DataFile data(file(text), {.label = "k"}, {.memory = 20'000'000});
  EXPECT_LT(data.bytes_if_loaded(), 1e6);
  const Dataset rows = data.load();
  ASSERT_TRUE(rows.x.is_sparse());
  EXPECT_EQ(rows.x.cols(), 1 + kWidth);
  const Dataset again = load_like(rows, text);
  const auto& x = std::get<CsrView<double>>(again.x.layout());
  ASSERT_EQ(x.row_starts[x.rows], 3000);
  EXPECT_EQ(x.columns[7], 8);
  EXPECT_EQ(again.labels.codes, rows.labels.codes);
}

TEST_F(SparseFiles, AHighIndexCostsNothing) {
  const auto path = file("a 5:1 99000000:1\nb 6:1\n");
  EXPECT_EQ(read(path, {}, {.memory = 5'000'000}).x.cols(), 99'000'000);
  EXPECT_TRUE(DataFile(path, {}, {}).describe().columns.empty());
  DataFile narrow(file("a 1:3 2:1\nb 2:2\n"), {}, {});
  const ColumnSummary first = narrow.describe().columns.at(0);
  EXPECT_THAT((std::array{first.least, first.mean, first.greatest}), ElementsAre(0, 1.5, 3));
}

TEST_F(SparseFiles, NeverShiftAColumnInSilence) {
  const Dataset table = load("1,2,3,a\n4,5,6,b\n1,2,3,a\n4,5,6,b\n");
  const auto doubt = [&](const Dataset& training, const char* text) {
    return refusal([&] { load_like(training, text); });
  };
  EXPECT_EQ(spell(load_like(table, "1:7\n0:8\n")), "0 7 0 ;8 0 0 ;");
  EXPECT_EQ(spell(load_like(table, "1:7\n3:8\n")), "7 0 0 ;0 0 8 ;");
  EXPECT_THAT(doubt(table, "1:7 2:8\n"),
              AllOf(HasSubstr("first_index=0"), HasSubstr("first_index=1")));
  EXPECT_EQ(spell(load_like(table, "1:7 2:8\n", {.first_index = 0})), "0 7 8 ;");
  EXPECT_EQ(spell(load_like(table, "1:7 2:8\n", {.first_index = 1})), "7 8 0 ;");
  const std::string late = lines(100000, [](int /*at*/) { return "1:7"; }) + "0:8\n";
  EXPECT_THAT(spell(load_like(table, late)), StartsWith("0 7 0 ;"));

  EXPECT_THAT(doubt(load("a 1:1 3:1\nb 2:1\n"), "0:7 2:8\n"), HasSubstr("from 0, but"));
  EXPECT_THAT(doubt(load("a 0:1 2:1\nb 1:1\n"), "1:7 3:8\n"), HasSubstr("from 1, but"));
  EXPECT_EQ(load("a 1:1\nb 2:1\n", {.first_index = 0}).x.cols(), 3);
  EXPECT_THAT(refused("a 0:1\nb 2:1\n", {.first_index = 1}), HasSubstr("uses the index 0"));
}

TEST_F(SparseFiles, APrecomputedKernelNumbersItsRows) {
  const ReadOptions kernel{.precomputed = true};
  const Dataset subset = load("a 0:3 1:31 2:32 3:33\nb 0:1 1:11 2:12 3:13\n", kernel);
  EXPECT_EQ(spell(subset), "33 31 -> a;13 11 -> b;");
  EXPECT_EQ(spell(load_like(subset, "a 0:? 1:1 2:2 3:3\n", kernel)), "3 1 -> a;");
  EXPECT_EQ(spell(load_like(subset, "a 1:1 2:2 3:3\n", kernel)), "3 1 -> a;");
  const Dataset square = load("4,1,a\n1,4,b\n", kernel);
  EXPECT_EQ(spell(load_like(square, "a 0:9 1:1 2:2\n", kernel)), "1 2 -> a;");
  EXPECT_EQ(spell(load("a 0:4 1:1\nb 0:1 1:4\n", kernel)), "4 1 -> a;1 4 -> b;");
  EXPECT_THAT(refused("a 0:1 1:4 2:1\nb 0:1 1:1 2:4\n", kernel),
              HasSubstr("line 2: a row of a precomputed"));
}

}  // namespace
}  // namespace twinplane::testing
