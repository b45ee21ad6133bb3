#include <gimbal/ml/model.hpp>

#include "allocations.hpp"
#include "support.hpp"

namespace gimbal::ml {
namespace {

TEST(Predictor, AllocatesNothing) {
  Predictor predict(Model::random({3, {linear(40), layer_norm(), elu(), linear(2), softmax()}}, 1));
  const std::size_t before = test::allocations();
  const std::span<const float> chances = predict(std::array{0.5F, -1.0F, 2.0F});
  EXPECT_EQ(test::allocations(), before);
  EXPECT_NEAR(chances[0] + chances[1], 1, 1e-6);
}

}  // namespace
}  // namespace gimbal::ml
