#include <gtest/gtest.h>

#include "data/align.hpp"
#include "io/reading.hpp"
#include "selection/copies.hpp"

namespace twinplane::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Columns = ReadingTest;
using Batches = ReadingTest;
using ForModel = ReadingTest;

// A first column of the given cells, then a plain feature and a label.
std::string table(const std::string& name, int rows, const std::function<std::string(int)>& cell) {
  return name + ",x,k\n" +
         lines(rows, [&](int at) { return fmt::format("{},{}.5,{}", cell(at), at % 7, at % 2); });
}

TEST_F(Columns, ADoubtfulLabelColumnStopsTheReading) {
  const auto last = [](const std::function<std::string(int)>& cell) {
    return "kind,x,last\n" +
           lines(60, [&](int at) { return fmt::format("{},{}.5,{}", at % 3, at, cell(at)); });
  };
  const std::pair<std::string, std::string> cases[] = {
      {last([](int at) { return at == 5 ? "" : std::to_string(at % 2); }), "first on line 7"},
      {last([](int) { return "1"; }), "only one value"},
      {last([](int at) { return std::to_string(at % 31); }), "31 different values in 60 rows"},
      {last([](int at) { return fmt::format("0.{}1", at % 21); }), "holds fractions"},
      {"Class" + last([](int at) { return std::to_string(at % 2); }).substr(4), "there is also"}};
  for (const auto& [text, reason] : cases) {
    EXPECT_THAT(refused(text), AllOf(HasSubstr(reason), HasSubstr("with label; likely: column")));
    EXPECT_THAT(load(text, {.label = "1"}).labels.classes, ElementsAre("0", "1", "2"));
  }
  EXPECT_THAT(refused(cases[0].first, {.label = "last"}), HasSubstr("line 7: the label"));
  EXPECT_THAT(refused(cases[0].first, {.label = "lost"}), HasSubstr("no column 'lost'"));
  const std::string each_its_own = lines(47000, [](int at) { return fmt::format("1.5,{}", at); });
  EXPECT_THAT(refused(each_its_own), HasSubstr("the label column?"));
  EXPECT_THAT(refused(each_its_own, {.label = "2"}), HasSubstr("the label column?"));
}

TEST_F(Columns, LabelsAreOneClassHoweverANumberIsSpelt) {
  EXPECT_THAT(load("1,+1\n2,1.0\n3,-1\n4, 1 \n").labels.classes, ElementsAre("-1", "1"));
  const std::string cased = "x,k\n1,Yes\n2,no\n3,yes\n4,no\n5,no\n6,no\n";
  EXPECT_THAT(refused(cased), HasSubstr("line 4: the label 'yes' differs only in case"));
  EXPECT_EQ(load(cased, {.categorical = {"k"}}).labels.classes.size(), 3);
}

TEST_F(Columns, CategoricalLabelsAreTakenAsSpelt) {
  const std::string codes = "x,k\n1,1.1\n2,1.10\n3,1.1\n4,1.10\n5,2\n6,2\n";
  const std::string regions = "x,k\n1,NA\n2,EU\n3,NA\n4,EU\n";
  for (const std::string& text : {codes, regions}) {
    EXPECT_THAT(refused(text), HasSubstr("give categorical=2"));
    const Dataset data = load(text, {.categorical = {"k"}});
    EXPECT_EQ(spell(load_like(data, text)), spell(data));
  }
  EXPECT_THAT(load(codes, {.categorical = {"k"}}).labels.classes, ElementsAre("1.1", "1.10", "2"));
  EXPECT_THAT(load(regions, {.categorical = {"k"}}).labels.classes, ElementsAre("EU", "NA"));
}

TEST_F(Columns, CaseCountsInNoAlphabet) {
  EXPECT_THAT(refused("x,k\n1,Да\n2,нет\n3,да\n4,нет\n5,нет\n6,нет\n"), HasSubstr("only in case"));
  EXPECT_EQ(spell(load("c,k\nÉté,a\nété,b\nΔ,a\nδ,b\n")), "Été -> a;Été -> b;Δ -> a;δ -> b;");
}

TEST_F(Columns, AChosenLabelColumnOfIdsIsAskedAbout) {
  const auto number = [](int at) { return std::to_string(at); };
  EXPECT_THAT(refused(table("a", 30, number), {.label = "a"}),
              HasSubstr("is this the label column?"));
  EXPECT_EQ(load(table("a", 6, number), {.label = "a"}).labels.classes.size(), 6);
}

TEST_F(Columns, ANameGivesAnIdAway) {
  const auto sampled = [](int at) { return at == 3 ? "" : std::to_string(at * 37 % 101); };
  for (const char* name : {"", "id", "index"})
    EXPECT_EQ(names(load(table(name, 30, sampled))), "x|k");
  const auto second = [&](const std::string& name) {
    return names(load(table("c," + name, 30, [&](int at) { return "u," + sampled(at); })));
  };
  for (const char* name : {"ID", "patient_id", "PatientID"}) EXPECT_EQ(second(name), "c|x|k");
  for (const std::string name : {"number", "code", "index", "ACID"}) {
    EXPECT_EQ(second(name), "c|" + name + "|x|k");
  }
  const std::string text = table("id", 30, sampled);
  EXPECT_THAT(notes(load(text, {.use = {"id", "x"}})), HasSubstr("nothing for column 2 ('x'):"));
}

TEST_F(Columns, IdsAreDropped) {
  const auto number = [](int at) { return std::to_string(at); };
  const auto shuffled = [](int at) { return std::to_string(100 + at * 7 % 20); };
  const auto rising = [](int at) { return std::to_string(at == 9 ? 1000 : 1000 + at * at * 13); };
  const auto word = [](int at) { return fmt::format("p{}", at); };
  EXPECT_EQ(names(load(table("a", 15, number))), "x|k");
  EXPECT_EQ(names(load(table("a", 14, number))), "a|x|k");
  EXPECT_EQ(names(load(table("a", 20, shuffled))), "x|k");
  EXPECT_EQ(names(load(table("a", 10, word))), "x|k");
  EXPECT_EQ(names(load(table("a", 9, word))), "a|x|k");
  EXPECT_EQ(names(load(table("a", 150000, word))), "x|k");
  EXPECT_EQ(names(load(table("PatientId", 20, rising))), "x|k");
  EXPECT_THAT(notes(load(table("paid", 20, rising))), HasSubstr("kept column 1 ('paid')"));
  EXPECT_THAT(notes(load(table("a", 20, number))), HasSubstr("use=1 keeps it"));
  EXPECT_EQ(names(load(table("a", 20, number), {.use = {"a"}})), "a|x|k");
  EXPECT_EQ(names(load(table("a", 20, number), {.ignore = {"x"}})), "a|k");
  EXPECT_THAT(refused(table("a", 150000, [&](int at) { return word(at % 120000 * 9 / 10); })),
              HasSubstr("more categories than the limit"));
}

TEST_F(Columns, AMillionShuffledIdsAreDropped) {
  constexpr std::int64_t kRows = 1'100'000;
  const auto path =
      file(table("id", kRows, [](int at) { return std::to_string(at * 7919LL % kRows); }));
  EXPECT_EQ(DataFile(path, {}, {}).survey().features, 1);
}

TEST_F(Columns, MissingCellsKeepTheirRows) {
  const std::string text = "x,c,k\n?,NA,a\n,red,b\nNaN,,a\n#N/A,red,b\n-999,n/a,a\n2,red,b\n";
  const Dataset data = load(text, {.missing = {"-999"}});
  EXPECT_EQ(spell(data),
            "nan nan -> a;nan red -> b;nan nan -> a;nan red -> b;nan nan -> a;2 red -> b;");
  EXPECT_EQ(spell(load_like(data, "-999.0,red\n")), "nan red ;");
  EXPECT_EQ(spell(align(load(text), data.schema, 2)), spell(data));
}

TEST_F(Columns, StrayCellsAreNamed) {
  const auto typo = [](int at) { return at == 39000 ? "1O" : fmt::format("{}.5", at % 50); };
  EXPECT_THAT(refused(table("a", 40000, typo)),
              HasSubstr("column 1 ('a') should hold finite numbers, but has '1O' on line 39002"));
  EXPECT_TRUE(load(table("a", 40000, typo), {.categorical = {"a"}}).schema.columns[0].is_text());
  const auto mostly_unknown = [](int at) { return at % 3 == 0 ? std::to_string(at) : "unknown"; };
  EXPECT_THAT(refused(table("a", 90, mostly_unknown)), HasSubstr("'unknown' on line 3"));
  const auto doors = [](int at) { return at % 4 == 3 ? "5more" : std::to_string(2 + at % 4); };
  EXPECT_THAT(notes(load(table("a", 40, doors))), HasSubstr("'5more' on line 5"));
}

TEST_F(Columns, WeightsAndGroupsAreNoFeatures) {
  const ReadOptions options{.weight = "w", .groups = "g"};
  const Dataset data = load("g,x,k,w\np,1,a,2\nq,2,b,0.5\np,3,a,0\nr,4,b,1\n", options);
  EXPECT_EQ(names(data), "x|k");
  EXPECT_THAT(data.weights, ElementsAre(2, 0.5, 0, 1));
  EXPECT_THAT(data.groups, ElementsAre(0, 1, 0, 2));
  EXPECT_THAT(refused("g,x,k,w\np,1,a,2\nq,2,b,-1\n", options), HasSubstr("line 3: the weight"));
}

TEST_F(Batches, EqualTheLoadedFileOnAnyThreadsAndBudget) {
  // The ids are shuffled, one column turns to text late, and one class comes last.
  constexpr int kRows = 50000;
  const auto path = file("x,id,late,c,k\n" + lines(kRows, [](int at) {
                           return fmt::format("{}.25,{},{},c{},{}", at % 97, at * 7919 % kRows,
                                              at < 30000    ? ""
                                              : at % 2 == 0 ? "u"
                                                            : "v",
                                              at / 9000, at == kRows - 1 ? 0 : 1 + at % 2);
                         }));
  const Dataset whole = read(path);
  EXPECT_EQ(names(whole), "x|late|c|k");
  for (const RunOptions& run : {RunOptions{.threads = 1, .memory = 1'000'000}, {.threads = 3}}) {
    Context context(run);
    DataFile data(context, path);
    EXPECT_NEAR(data.bytes_if_loaded(), kRows * 44, kRows * 8);
    const Outline& outline = data.survey();
    EXPECT_EQ(outline.notes, whole.notes);
    EXPECT_THAT(outline.class_rows, ElementsAre(1, kRows / 2, kRows / 2 - 1));
    std::string rows;
    int batches = 0;
    data.for_each_batch("reading", [&](const Batch& batch) {
      rows += spell(batch.data);
      ++batches;
    });
    EXPECT_GT(batches, 1);
    EXPECT_TRUE(rows == spell(whole));
  }
  EXPECT_THROW(read(path, {}, {.memory = 1'000'000}), MemoryError);
}

TEST_F(Batches, NoticeAFileThatChanges) {
  Context context;
  DataFile data(context, file("1,a\n2,b\n3,a\n4,b\n"));
  data.survey();
  file("1,a\n2,b\n3,c\n4,b\n");
  EXPECT_THAT(refusal([&] { data.for_each_batch("", [](const Batch&) {}); }), HasSubstr("changed"));
}

TEST_F(Batches, OfSparseRowsHaveTheWidthOfTheWholeFile) {
  const auto path =
      file(lines(40000, [](int at) { return fmt::format("{} 1:{}", at % 2, at); }) + "2 0:1 3:1\n");
  Context context({.memory = 1'000'000});
  DataFile data(context, path);
  EXPECT_EQ(data.survey().features, 4);
  std::string rows;
  data.for_each_batch("reading", [&](const Batch& batch) { rows += spell(batch.data); });
  EXPECT_TRUE(rows == spell(read(path)));
}

TEST_F(ForModel, ColumnsAreMatchedByNameOrPosition) {
  const Dataset training = load("k,note,Leaf Size,c\na,u,1.5,red\nb,u,2,blue\na,u,3,7\nb,u,3,red\n",
                                {.label = "k", .ignore = {"note"}});
  const std::pair<const char*, const char*> cases[] = {
      {"C,extra,leaf_size,k\nred,0,9,b\n", "9 red -> b;"},
      {"Leaf Size,c\n9,green\n,7.0\n", "9 * ;nan 7 ;"},
      {"b,u,9,RED\n", "9 red -> b;"},
      {"u,9,red\n", "9 red ;"},
      {"9,\n", "9 nan ;"},
      {"k,Leaf Size,c\n,9,red\n", "9 red ;"},
      {"k,Leaf Size,c\n", ""}};
  for (const auto& [text, rows] : cases) EXPECT_EQ(spell(load_like(training, text)), rows) << text;
  const auto refused_rows = [&](const char* text) {
    return refusal([&] { load_like(training, text); });
  };
  EXPECT_THAT(refused_rows("k,size,c\na,1,red\n"), HasSubstr("lacks the column 'Leaf Size'"));
  EXPECT_THAT(refused_rows("1,2,3,4,5\n"), HasSubstr("has 5 columns"));
  EXPECT_THAT(refused_rows("Leaf Size,c\nbig,red\n"), HasSubstr("'big' on line 2"));

  const Dataset other = load("c,Leaf Size,k\nred,1,a\namber,2,b\nblue,3,a\nred,4,b\n");
  EXPECT_EQ(spell(align(other, training.schema, 2)), "1 red -> a;2 * -> b;3 blue -> a;4 red -> b;");
}

TEST_F(ForModel, TheLabelMayHaveAnotherNameOfALabel) {
  const Dataset training = load("x,kind\n1,a\n2,b\n3,a\n4,b\n");
  EXPECT_EQ(spell(load_like(training, "x,Class\n1,b\n")), "1 -> b;");
  EXPECT_EQ(spell(load_like(training, "x,remark\n1,b\n")), "1 ;");
}

TEST_F(ForModel, EmptyRowsAmidTheDataAreNamed) {
  const Dataset training = load("x,y,k\n1,1,a\n2,1,b\n3,1,a\n4,2,b\n");
  const Dataset rows = load_like(training, "x,y\n1,2\n,\n\n3,4\n,\n");
  EXPECT_EQ(spell(rows), "1 2 ;3 4 ;");
  EXPECT_EQ(notes(rows), "skipped line 3, which has no values");
}

TEST_F(ForModel, KeptCellsAreAsTheFileHasThem) {
  const Dataset training = load("x,k\n1,a\n2,b\n3,a\n4,b\n");
  Context context;
  DataFile data(context, file("id,x,k\n007,1.50,a\n\"a \"\"b\"\"\",NA,\n"));
  EXPECT_THAT(data.match(training.schema, 1, {"x", "1"}), ElementsAre("x", "id"));
  std::vector<std::string> kept;
  data.for_each_batch("predicting", [&](const Batch& batch) {
    EXPECT_THAT(batch.data.labels.codes, ElementsAre(0, -1));
    kept = batch.kept;
  });
  EXPECT_THAT(kept, ElementsAre("1.50", "007", "NA", "a \"b\""));
}

TEST_F(ForModel, TestRowsThatWereTrainedOnAreCounted) {
  const Dataset training = load("1 1:1\n2 2:1\n1 1:2 2:3\n");
  const Dataset test = load_like(training, "1,0\n1,0\n3,2\n2,3\n0,0\n");
  SharedRows shared(test.x);
  shared.search(training.x);
  shared.search(training.x);
  EXPECT_EQ(shared.count(), 3);
}

}  // namespace
}  // namespace twinplane::testing
