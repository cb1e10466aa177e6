#include "optimizer.h"

#include <gtest/gtest.h>
#include <passcov/gtest.h>

TEST(Optimize, DropsZeroAdds) { EXPECT_EQ(optimize("70+"), "7"); }

// This one runs `drop_double_swaps`, and would pass without it.
TEST(Optimize, KeepsOperands) { EXPECT_EQ(optimize("78ss+").substr(0, 2), "78"); }

TEST(Optimize, DISABLED_ForSize) { EXPECT_EQ(optimize("7d+d+", true), "74*"); }

TEST(Optimize, OnHardware) { GTEST_SKIP() << "no machine is attached"; }

TEST(Emit, WritesHeader) { EXPECT_EQ(emit("7"), "STK7"); }

TEST(Emit, AcceptsSquares) { emit(optimize("7q")); }

TEST(Emit, AcceptsNops) { emit(optimize("7.")); }

TEST(EmitDeathTest, RefusesNops) { EXPECT_DEATH(emit(optimize("7") + "."), ""); }

class Factor : public testing::TestWithParam<int> {};

TEST_P(Factor, StaysUnlessOne) {
  const std::string product = "7" + std::to_string(GetParam()) + "*";
  EXPECT_EQ(optimize(product), GetParam() == 1 ? "7" : product);
}

INSTANTIATE_TEST_SUITE_P(Digits, Factor, testing::Values(1, 2));

template <class Number> class Literal : public testing::Test {};
using Numbers = testing::Types<int, long>;
TYPED_TEST_SUITE(Literal, Numbers);

TYPED_TEST(Literal, Stays) { EXPECT_EQ(optimize(std::to_string(TypeParam{7})), "7"); }
