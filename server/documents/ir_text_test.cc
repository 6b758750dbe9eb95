#include "server/documents/ir_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "server/documents/slice.h"

namespace dagd {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kModule = R"(; A comment with define in it.
target triple = "x86_64-unknown-linux-gnu"
%pair = type { i32, %"inner type" }
%"inner type" = type { i8 }
%unused = type { i64 }
$used = comdat any
@text = constant [7 x i8] c"define;", !dbg !8
@table = global ptr @far
@unused = global i32 0
define i32 @callee(i32 %x) #1 personality ptr @far {
  ret i32 %x
}
/* define void @gone() { */
define void @far() { ret void } declare void @never()
define linkonce_odr i32 @"us\65d"(ptr %p) #0 comdat !dbg !3 {
define:
  %a = load %pair, ptr @text
  %b = load ptr, ptr @table
  %c = call i32 @callee(i32 1), !dbg ! 5
  ret i32 %c
}
attributes #0 = { nounwind }
attributes #1 = { cold }
attributes #2 = { hot }
!llvm.dbg.cu = !{!0, !9}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, globals: !7)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "é😀.c", directory: "/")
!3 = distinct !DISubprogram(scope: !7, type: !7, name: "used", file: !2, unit: !0)
!5 = !DILocation(line: 1, scope: !3)
!7 = !{!8}
!8 = !{}
!9 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
)";

auto Describe(const IrText& text) {
  std::vector<std::tuple<std::string, std::string, int, size_t, size_t, uint32_t, uint32_t>> items;
  text.ForEach([&](const ItemRef& item) {
    items.emplace_back(item->text, item->name, item->kind, item->code_size, item->header_size,
                       item->start().line, item->start().character);
    if (!item->name.empty()) {
      EXPECT_EQ(std::ranges::count(text.Named(item->name), item), 1);
    }
  });
  return items;
}

TEST(IrText, FindsFunctionsWhateverTheLayout) {
  IrText text(false);
  text.ReplaceAll(kModule);
  std::vector<std::string> names;
  text.ForEach([&](const ItemRef& item) {
    if (item->kind == IrItem::kDefinition) names.push_back(item->name);
  });
  EXPECT_THAT(names, ElementsAre("@callee", "@far", "@used"));
  EXPECT_EQ(text.Named("@callee")[0]->interface(), "define i32 @callee(i32 %x) #1");
}

TEST(IrText, AnEditInABodyReplacesOnlyThatFunction) {
  IrText text(false);
  text.ReplaceAll(kModule);
  const IrText::Change change = text.Replace({10, 2}, {10, 2}, "\"\n");
  ASSERT_EQ(change.added.size(), 1);
  EXPECT_EQ(change.added[0]->name, "@callee");
  EXPECT_EQ(change.removed.size(), 1);
  EXPECT_EQ(text.Named("@used")[0]->start().line, 15);
}

TEST(IrText, ACommentWithoutAnEndIsCode) {
  IrText text(false);
  text.ReplaceAll("/* closed */ /* open");
  EXPECT_THAT(Slice::WithoutBodies(text).text(), HasSubstr("/* open"));
}

TEST(IrText, CountsUtf16AndStopsAtTheEndOfALine) {
  IrText text(true);
  text.ReplaceAll("; é😀x\r\n; y");
  text.Replace({0, 5}, {0, 99}, "z");
  text.Replace({7, 0}, {7, 0}, "!");
  EXPECT_EQ(text.ToString(), "; é😀z\r\n; y!");
}

TEST(IrText, RandomEditsGiveTheItemsOfAFreshText) {
  constexpr std::array<std::string_view, 22> kPieces = {
      "",  "\n", "\"", "/*",      "*/",      ";",    "}",     "{",    "\n}\n",  "=",   " ",
      "x", ":",  "@a", "define ", "declare", "type", "%t = ", "!1 =", "target", "asm", "module "};
  for (int round = 0; round < 24; ++round) {
    std::mt19937 random(round);
    std::string expected;
    for (int copy = 0; copy < (round % 8 == 0 ? 24 : 1); ++copy) expected += kModule;
    IrText text(false);
    text.ReplaceAll(expected);
    for (int edit = 0; edit < 100; ++edit) {
      const size_t start = random() % (expected.size() + 1);
      const size_t size = std::min<size_t>(random() % 50 == 0 ? random() % 9000 : random() % 4,
                                           (expected.size() - start) / 2);
      const std::string_view piece = random() % 20 == 0 ? kModule : kPieces[random() % 22];
      const Place from = text.ExtentOf(expected.substr(0, start));
      const Place to = text.ExtentOf(expected.substr(0, start + size));
      expected.replace(start, size, piece);
      edit % 5 == 0 ? text.ReplaceAll(expected) : text.Replace(from, to, piece);
      IrText fresh(false);
      fresh.ReplaceAll(expected);
      ASSERT_EQ(text.ToString(), expected);
      ASSERT_EQ(Describe(text), Describe(fresh)) << "round " << round << ", edit " << edit;
      ASSERT_EQ(text.size(), expected.size());
      ASSERT_EQ(text.item_count(), fresh.item_count());
    }
  }
}

TEST(Slice, HoldsWhatTheFunctionRefersToAndNoMore) {
  IrText text(false);
  text.ReplaceAll(kModule);
  const Slice slice = Slice::Of(text, text.Named("@used"));
  for (const char* wanted : {"target triple", "%\"inner type\" =", "$used =", "c\"define;\"",
                             "#1 = ", "!5 = ", "@callee(i32 %x) #1 { unreachable }",
                             "@far() { unreachable }", "!llvm.dbg.cu = !{!0}\n"}) {
    EXPECT_THAT(slice.text(), HasSubstr(wanted));
  }
  for (const char* unwanted : {"unused", "@never", "#2", "ret i32 %x", "!7", "!8", "!9"}) {
    EXPECT_THAT(slice.text(), Not(HasSubstr(unwanted)));
  }
  EXPECT_THAT(slice.root_indices(), ElementsAre(2));
}

}  // namespace
}  // namespace dagd
