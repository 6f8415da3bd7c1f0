// The oracle against published values and identities.
#include "support/oracle.h"

#include <gtest/gtest.h>

namespace limbsmith {
namespace {

Expected Evaluate(const char* kind, int modulus, const char* op, const std::vector<Number>& inputs,
                  const char* formula = "") {
  Kernel kernel;
  kernel.field = Field::Make(kind, modulus);
  kernel.op = op;
  kernel.formula = SplitWords(formula);
  return Evaluate(kernel, inputs);
}

TEST(Oracle, MultipliesAndInvertsInTheFieldOfAes) {
  EXPECT_TRUE(Evaluate("binary", 0x11b, "mul", {0x57, 0x83}).outputs == Limbs{0xc1});
  EXPECT_TRUE(Evaluate("binary", 0x11b, "mul_small", {0x57, 0x13}).outputs == Limbs{0xfe});
  EXPECT_TRUE(Evaluate("binary", 0x11b, "inv", {0x53}).outputs == Limbs{0xca});
  EXPECT_TRUE(Evaluate("binary", 0x11b, "inv", {0}).outputs == Limbs{0});
}

TEST(Oracle, HalfTraceSolvesTheQuadratic) {
  const auto field = Field::Make("binary", 0x83);  // x^7 + x + 1
  int ones = 0;
  for (int a = 0; a < 128; ++a) {
    const Number trace = field->Trace(a), h = field->HalfTrace(a);
    ones += trace == 1;
    EXPECT_TRUE(field->Add(field->Multiply(h, h), h) == field->Add(a, trace)) << a;
    EXPECT_TRUE(a == 0 || field->Multiply(a, field->Invert(a)) == 1) << a;
  }
  EXPECT_EQ(ones, 64);
}

TEST(Oracle, ReportsWhetherBytesWereReduced) {
  EXPECT_EQ(Evaluate("prime", 101, "from_bytes", {100}).returned, 0);
  EXPECT_EQ(Evaluate("prime", 101, "from_bytes", {101}).returned, -1);
  EXPECT_EQ(Evaluate("binary", 0x83, "from_bytes", {0x7f}).returned, 0);
  EXPECT_EQ(Evaluate("binary", 0x83, "from_bytes", {0x80}).returned, -1);
}

TEST(Oracle, KnowsTheSquares) {
  EXPECT_EQ(Evaluate("prime", 7, "sqrt", {0}).returned, 0);
  EXPECT_EQ(Evaluate("prime", 7, "sqrt", {2}).returned, 0);
  EXPECT_EQ(Evaluate("prime", 7, "sqrt", {3}).returned, -1);
}

TEST(Oracle, RunsFormulas) {
  // t = (a - b)^2 / 2, then the outputs t and t * a + 3
  const char* program =
      "load:0 load:1 sub power:2 constant:0x2 div store:2 "
      "load:2 load:2 load:0 mul constant:0x3 add";
  EXPECT_TRUE(Evaluate("prime", 101, "formula:f", {2, 5}, program).outputs == (Limbs{55, 12}));
}

}  // namespace
}  // namespace limbsmith
