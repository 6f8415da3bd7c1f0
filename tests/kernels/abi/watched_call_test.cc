// The ABI check must accept a sound function, and reject each broken one for its own reason.
#include "watched_call.h"

#include <gtest/gtest.h>

#include "support/field.h"

// Declares a function of samples.S where it is used.
#define SAMPLE(name)                               \
  [] {                                             \
    extern void name##_sample() asm("abi_" #name); \
    return name##_sample;                          \
  }()

using limbsmith::Convention;
using limbsmith::NativeConvention;

static std::string Verdict(kernel_function function, bool step,
                           const Convention& convention = NativeConvention()) {
  try {
    limbsmith::WatchedCall(convention, function, {1, 2}, 2, step);
  } catch (const limbsmith::Failure& failure) {
    const std::string text = failure.what();
    return text.substr(0, text.find(", at byte"));
  }
  return "accepted";
}

TEST(Abi, AcceptsASoundFunctionAndPassesArgumentsOnTheStack) {
  const size_t first_on_stack = NativeConvention().arguments.size();
  limbsmith::CallArguments arguments{};
  arguments[first_on_stack] = 77;
  for (const bool step : {false, true}) {
    EXPECT_EQ(limbsmith::WatchedCall(NativeConvention(), SAMPLE(sound), arguments, 12, step), 77);
  }
}

TEST(Abi, FindsARegisterThatIsNotKept) {
#define EXPECT_NOT_KEPT(name) \
  EXPECT_EQ(Verdict(SAMPLE(changes_##name), false), "did not keep " #name)
#if defined(__x86_64__)
  EXPECT_NOT_KEPT(rbx);
  EXPECT_NOT_KEPT(rbp);
  EXPECT_NOT_KEPT(r12);
  EXPECT_NOT_KEPT(r13);
  EXPECT_NOT_KEPT(r14);
  EXPECT_NOT_KEPT(r15);
  EXPECT_EQ(Verdict(SAMPLE(sets_direction), false), "left the direction flag set");
#elif defined(__aarch64__)
  EXPECT_NOT_KEPT(x18);
  EXPECT_NOT_KEPT(x19);
  EXPECT_NOT_KEPT(x24);
  EXPECT_NOT_KEPT(x28);
  EXPECT_NOT_KEPT(x29);
  EXPECT_EQ(Verdict(SAMPLE(borrows_x18), true), "borrowed x18");
#else
  EXPECT_NOT_KEPT(r4);
  EXPECT_NOT_KEPT(r7);
  EXPECT_NOT_KEPT(r9);
  EXPECT_NOT_KEPT(r11);
#endif
}

#ifdef __x86_64__
TEST(Abi, HoldsWin64ToItsLongerList) {
  const Convention& win64 = limbsmith::Win64Convention();
  for (const auto function : {SAMPLE(changes_rsi), SAMPLE(changes_rdi), SAMPLE(changes_vector)}) {
    EXPECT_EQ(Verdict(function, true), "accepted");
  }
  EXPECT_EQ(Verdict(SAMPLE(changes_rsi), false, win64), "did not keep rsi");
  EXPECT_EQ(Verdict(SAMPLE(changes_rdi), false, win64), "did not keep rdi");
  EXPECT_EQ(Verdict(SAMPLE(changes_vector), false, win64), "did not keep vector register 15");
}
#else
TEST(Abi, FindsAVectorRegisterThatIsNotKept) {
  EXPECT_EQ(Verdict(SAMPLE(changes_vector), false), "did not keep vector register 15");
}
#endif

TEST(Abi, FindsEachMisuseOfTheStack) {
  const std::string sp = limbsmith::RegisterName(NativeConvention().stack_pointer);
  EXPECT_EQ(Verdict(SAMPLE(moves_sp), false), "did not keep " + sp);
  EXPECT_EQ(Verdict(SAMPLE(writes_callers_frame), false), "wrote into its caller's frame");
  EXPECT_EQ(Verdict(SAMPLE(uses_red_zone), true), "wrote below the stack pointer");
  EXPECT_EQ(Verdict(SAMPLE(writes_far_below), true), "wrote below the stack pointer");
  EXPECT_EQ(Verdict(SAMPLE(misaligns), true), "misaligned the stack pointer");
}

#ifndef __arm__
TEST(Abi, FindsUnwindDataThatIsWrongAtOneInstruction) {
  const std::string wrong = "the unwinder gets the wrong ";
  const Convention& native = NativeConvention();
  EXPECT_EQ(Verdict(SAMPLE(hides_a_save), true), wrong + limbsmith::RegisterName(native.kept[0]));
  EXPECT_EQ(Verdict(SAMPLE(hides_a_frame), true),
            wrong + limbsmith::RegisterName(native.stack_pointer));
#ifdef __aarch64__
  EXPECT_EQ(Verdict(SAMPLE(hides_a_vector_save), true), wrong + "vector register 8");
#endif
}
#endif
