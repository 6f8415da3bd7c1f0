// The checks must accept right kernels and reject each kind of broken one. The kernels here work
// modulo 2^31 - 1, in two 16-bit limbs and a word of padding.
#include "checks.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>

#include "support/cpu_features.h"

namespace limbsmith {
namespace {

constexpr int64_t kP = 0x7fffffff;
constexpr int32_t kLoose = 0x3ffff;

int64_t Read(const int32_t* a) { return ((a[0] + int64_t{a[1]} * 0x10000) % kP + kP) % kP; }

void Write(int32_t* r, int64_t value) {
  r[0] = value & 0xffff;
  r[1] = value >> 16;
  r[2] = 0;
}

void Mul(int32_t* r, const int32_t* a, const int32_t* b) { Write(r, Read(a) * Read(b) % kP); }

Argument Element(const char* name, Role role) {
  const bool tight = role == Role::kOut;
  const Limbs minimum(2, tight ? 0 : -kLoose), maximum(2, tight ? 0xffff : kLoose);
  return {name, role, Type::kElement, 32, 3, 1, {1, 0x10000}, minimum, maximum, std::nullopt, 4};
}

using Binary = void (*)(int32_t*, const int32_t*, const int32_t*);

Kernel Product(Binary function) {
  Kernel kernel;
  kernel.field = Field::Make("prime", static_cast<long>(kP));
  kernel.symbol = kernel.op = "mul";
  kernel.arguments = {Element("r", Role::kOut), Element("a", Role::kIn), Element("b", Role::kIn)};
  kernel.function = reinterpret_cast<kernel_function>(function);
  return kernel;
}

Kernel Predicate(int (*function)(const int32_t*)) {
  Kernel kernel = Product(Mul);
  kernel.symbol = kernel.op = "is_zero";
  kernel.arguments = {Element("a", Role::kIn)};
  kernel.returns_int = true;
  kernel.function = reinterpret_cast<kernel_function>(function);
  return kernel;
}

testing::AssertionResult FailsWith(const std::string& reason, const std::function<void()>& check) {
  try {
    check();
  } catch (const Failure& failure) {
    if (std::string(failure.what()).find(reason) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "failed for another reason: " << failure.what();
  }
  return testing::AssertionFailure() << "was accepted";
}

testing::AssertionResult Rejected(const std::string& reason, const Kernel& kernel) {
  return FailsWith(reason, [&] { CheckValues(kernel, 1); });
}

TEST(Checks, AcceptRightKernels) {
  const std::vector<Kernel> kernels = {Product(Mul),
                                       Predicate([](auto a) -> int { return Read(a) == 0; })};
  for (const Kernel& kernel : kernels) {
    EXPECT_NO_THROW(CheckValues(kernel, 1));
    EXPECT_NO_THROW(CheckAliasing(kernel, 1));
  }
  EXPECT_NO_THROW(CheckChain(kernels, 1));
  EXPECT_NO_THROW(CheckBoundsCompose(kernels));
}

TEST(Checks, FindABugAtOnePairOfExtremes) {
  const Binary broken = [](auto r, auto a, auto b) {
    const bool overflows = a[0] == kLoose && a[1] == kLoose && b[0] == -kLoose && b[1] == -kLoose;
    Write(r, (Read(a) * Read(b) + overflows) % kP);
  };
  EXPECT_TRUE(Rejected("wrong value", Product(broken)));
}

TEST(Checks, FindABugAtOneResultOfUnremarkableInputs) {
  const Binary broken = [](auto r, auto a, auto b) {
    const int64_t product = Read(a) * Read(b) % kP;
    const bool unremarkable = Read(a) % 0x1000 > 50 && Read(a) % 0x1000 < 4000;
    Write(r, product == kP - 1 && unremarkable ? 0 : product);
  };
  EXPECT_TRUE(Rejected("wrong value", Product(broken)));
}

TEST(Checks, FindARightValueInLimbsOutOfBounds) {
  const Binary broken = [](auto r, auto a, auto b) {
    Mul(r, a, b);
    if (r[1] > 0) r[0] += 0x10000, r[1] -= 1;
  };
  EXPECT_TRUE(Rejected("outside its bounds", Product(broken)));
}

TEST(Checks, HonourBelow) {
  Kernel lazy = Product([](auto r, auto a, auto b) {
    const int64_t product = Read(a) * Read(b) % kP;
    Write(r, product == 0 ? kP : product);
  });
  EXPECT_NO_THROW(CheckValues(lazy, 1));
  lazy.arguments[0].below = static_cast<long>(kP);
  EXPECT_TRUE(Rejected("is not below", lazy));

  Kernel picky = Product([](auto r, auto a, auto b) {
    Write(r, a[0] + int64_t{a[1]} * 0x10000 < kP ? Read(a) * Read(b) % kP : 0);
  });
  EXPECT_TRUE(Rejected("wrong value", picky));
  picky.arguments[1].below = static_cast<long>(kP);
  EXPECT_NO_THROW(CheckValues(picky, 1));
  EXPECT_NO_THROW(CheckAliasing(picky, 1));
}

TEST(Checks, HonourScale) {
  Kernel scaled =
      Product([](auto r, auto a, auto b) { Write(r, Read(a) * Read(b) % kP * 5 % kP); });
  EXPECT_TRUE(Rejected("wrong value", scaled));
  scaled.scale = 5;
  EXPECT_NO_THROW(CheckValues(scaled, 1));
}

TEST(Checks, FindUnwrittenPadding) {
  const Binary broken = [](auto r, auto a, auto b) {
    const int32_t padding = r[2];
    Mul(r, a, b);
    r[2] = padding;
  };
  EXPECT_TRUE(Rejected("padding", Product(broken)));
}

TEST(Checks, FindAChangedInput) {
  const Binary broken = [](auto r, auto a, auto b) {
    Mul(r, a, b);
    Write(const_cast<int32_t*>(b), Read(b));
  };
  EXPECT_TRUE(Rejected("changed its input b", Product(broken)));
}

TEST(Checks, FindAWriteBesideTheOutput) {
  const Binary broken = [](auto r, auto a, auto b) {
    Mul(r, a, b);
    if (reinterpret_cast<uintptr_t>(r) % 4096 != 0) r[-1] = 0;  // stays off the guard page
  };
  EXPECT_TRUE(Rejected("wrote outside r", Product(broken)));
}

TEST(ChecksDeathTest, FindAReadPastAnInput) {
  const Binary broken = [](auto r, auto a, auto b) {
    const volatile int32_t* past_the_end = a + 3;
    r[0] = *past_the_end;
    Mul(r, a, b);
  };
  EXPECT_DEATH(CheckValues(Product(broken), 1), "crashed in");
}

TEST(Checks, FindAWrongReturnValue) {
  const Kernel broken = Predicate([](auto a) -> int { return a[0] == 0 && a[1] == 0; });
  EXPECT_TRUE(Rejected("returned 0 instead of 1", broken));
}

TEST(Checks, FindEachUnsafeAliasing) {
  const Binary broken[] = {
      [](auto r, auto a, auto b) { r == a&& r != b ? Write(r, 0) : Mul(r, a, b); },
      [](auto r, auto a, auto b) { r == b&& r != a ? Write(r, 0) : Mul(r, a, b); },
      [](auto r, auto a, auto b) { a == b&& r != a ? Write(r, 0) : Mul(r, a, b); },
      [](auto r, auto a, auto b) { r == a&& r == b ? Write(r, 0) : Mul(r, a, b); },
  };
  for (const Binary function : broken) {
    EXPECT_NO_THROW(CheckValues(Product(function), 1));
    EXPECT_TRUE(FailsWith("aliases", [&] { CheckAliasing(Product(function), 1); }));
  }
}

TEST(Checks, FindAnOutputThatIsNoValidInput) {
  Kernel wide = Product([](auto r, auto a, auto b) {
    Mul(r, a, b);
    r[0] += 0x80000, r[1] -= 8;
  });
  wide.arguments[0].minimum[1] = -8;
  wide.arguments[0].maximum[0] = 0x8ffff;
  EXPECT_NO_THROW(CheckValues(wide, 1));
  EXPECT_TRUE(FailsWith("does not accept", [&] { CheckChain({wide}, 1); }));
  EXPECT_TRUE(FailsWith("does not fit", [&] { CheckBoundsCompose({wide}); }));
}

TEST(Checks, FailWhatTheyCannotJudge) {
  Kernel unknown = Product(Mul);
  unknown.op = "cube_root";
  EXPECT_TRUE(Rejected("no oracle", unknown));
  EXPECT_TRUE(FailsWith("no oracle", [] { Field::Make("quaternion", 7); }));
  EXPECT_TRUE(FailsWith("add feature", [] { MissingFeature({"abacus"}); }));
}

}  // namespace
}  // namespace limbsmith
