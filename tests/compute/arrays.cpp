#include "fixture.hpp"

namespace gimbal::compute {
namespace {

using Arrays = ComputeTest;
GIMBAL_ON_COMPUTE_BACKENDS(Arrays);

TEST_P(Arrays, StartAsZeroAndFreeTheirMemory) {
  const std::uint64_t before = device.allocated_bytes();
  ArrayView<float> part;
  {
    const Array<float> x(device, 1000);
    EXPECT_EQ(x.read(), Floats(1000));
    part = x.slice(990);
  }
  EXPECT_EQ(part.read(), Floats(10));
  part = ArrayView<float>();
  EXPECT_EQ(device.allocated_bytes(), before);
}

TEST_P(Arrays, AssignmentCopiesAndAMoveReplaces) {
  Array x(device, Floats{1, 2, 3});
  Array<float> y(device, 3);
  y = x;
  x += 10;
  EXPECT_EQ(y.read(), (Floats{1, 2, 3}));
  y.slice(0, 2) = x.slice(1);
  EXPECT_EQ(y.read(), (Floats{12, 13, 3}));
  y = Array(device, Floats{7});
  EXPECT_EQ(y.read(), Floats{7});
}

TEST_P(Arrays, StridedViewsReadAndWrite) {
  const Matrix<float> m(device, 3, 4, Floats{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const MatrixView<float> part = m.block(1, 1, 2, 3).transposed();
  EXPECT_EQ(part.read(), (Floats{5, 9, 6, 10, 7, 11}));
  EXPECT_EQ(part.row_stride(), 1U);
  EXPECT_EQ(part.column_stride(), 4U);
  EXPECT_EQ(device.read(part.view()), (Floats{5, 6, 7, 8, 9, 10, 11}));
  m.column(2).write(Floats{-1, -2, -3});
  EXPECT_EQ(m.flat().read(), (Floats{0, 1, -1, 3, 4, 5, -2, 7, 8, 9, -3, 11}));
}

TEST_P(Arrays, HoldVectors) {
  const std::vector<float4> data{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}, {13, 14, 15, 16}};
  const Array x(device, data);
  Array<float4> y(device, 4);
  y = x;
  EXPECT_EQ(y.read(), data);
  EXPECT_EQ(y.as_matrix(2, 2).transposed().read(), (std::vector{data[0], data[2], data[1], data[3]}));
}

TEST_P(Arrays, WrapABufferOfTheCallers) {
  const Floats data{1, 2, 3, 4, 5};
  const auto buffer = device.own(device.create_buffer<float>({.data = data}));
  const ArrayView<float> head(device, buffer.view(0, 4));
  const ArrayView<float> tail(device, buffer.view(1));
  tail = head + ArrayView<float>(device, buffer.view(1, 4));
  EXPECT_EQ(device.read(buffer), (Floats{1, 3, 5, 7, 9}));
}

TEST_P(Arrays, MisuseNamesTheCause) {
  const Array<float> x(device, 6, "speed");
  const Matrix<float> m(device, 3, 4, "weights");
  EXPECT_TRUE(fails_with(ErrorCode::out_of_range, "3 elements from 4 on do not lie within the array \"speed\" of 6",
                         [&] { x.slice(4, 3); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_range, "3 x 4 matrix \"weights\"", [&] { m.row(3); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "A 4 x 2 matrix cannot", [&] { x.as_matrix(4, 2); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "do not follow each other", [&] { m.transposed().flat(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "5 elements were given", [&] { x.write(Floats(5)); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "default-constructed", [&] { x = Array<float>() + 1; }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "no room", [&] { Matrix<float>(device, 1ULL << 40, 1ULL << 40); }));
}

TEST_P(Arrays, PiecesAreCrossedByCopiesAndFormulas) {
  use_small_buffers();
  const Floats data = floats(5003);
  const Array x(device, data);
  const Array<float> y(device, 5003);
  EXPECT_EQ(x.read(), data);
  y.slice(0, 4000) = x.slice(1003) + x.slice(7, 4000) * x.slice(5002) + element_index();
  EXPECT_TRUE(matches(
      y.read(), [&](std::size_t i) { return i < 4000 ? data[1003 + i] + data[7 + i] * data[5002] + i : 0; }, 1e-6));

  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "pieces of 1024 elements", [&] { x.view(); }));
  EXPECT_EQ(device.read(x.slice(1024, 1024).view())[0], data[1024]);
}

TEST_P(Arrays, PiecesAreCrossedByMatricesOfAnyShape) {
  use_small_buffers();
  for (const auto& shape : {std::pair<std::size_t, std::size_t>{97, 37}, {3, 1500}, {1500, 2}}) {
    const std::size_t rows = shape.first;
    const std::size_t columns = shape.second;
    const Floats data = floats(rows * columns);
    const Floats bias = floats(columns);
    const Matrix<float> m(device, rows, columns);
    const Array turned(device, data);
    m = turned.as_matrix(columns, rows).transposed() + Array(device, bias) + row_index() * 2 + column_index() -
        element_index();
    const auto expected = [&](std::size_t i) {
      const std::size_t row = i / columns;
      const std::size_t column = i % columns;
      return double{data[column * rows + row]} + bias[column] + row * 2 + column - i;
    };
    EXPECT_TRUE(matches(m.read(), expected, 1e-3)) << rows << " x " << columns;
  }
}

TEST_P(Arrays, ThreeBillionElements) {
  constexpr std::uint64_t count = 3'000'000'000;
  const hal::DeviceInfo& info = device.info();
  if (!info.is_gpu() || (info.memory_bytes != 0 && info.memory_bytes < count * 5))
    GTEST_SKIP() << "needs a GPU with 15 GB, which " << info.name << " is not";
  Array<float> x;
  try {
    x = Array<float>(device, count);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    GTEST_SKIP() << error.what();
  }
  x = element_index() / 1000U;
  x = x * 2 + 1;
  const auto expected = [](std::uint64_t i) { return i / 1000 * 2 + 1; };
  // A thousand times each of the first three million odd numbers.
  EXPECT_NEAR(sum(x), 9e15, 9e15 * 1e-6);
  EXPECT_EQ(argmax(x), count - 1000);

  Words places = words(1000, count - 1);
  for (const std::uint32_t edge : {1U << 29, 1U << 30, 1U << 31}) places.insert(places.end(), {edge - 1, edge});
  places.insert(places.end(), {0, count - 1});
  const Array indices(device, places);
  const Array<float> elements(device, places.size());
  run([&](hal::Commands& commands) { gather(commands, elements, x, indices); });
  EXPECT_TRUE(matches(elements.read(), [&](std::size_t i) { return expected(places[i]); }));

  constexpr std::uint64_t width = 60;
  for (std::uint32_t& place : places) place /= width;
  indices.write(places);
  const Matrix<float> rows(device, places.size(), width);
  run([&](hal::Commands& commands) { gather(commands, rows, x.as_matrix(count / width, width), indices); });
  EXPECT_TRUE(matches(rows.read(), [&](std::size_t i) { return expected(places[i / width] * width + i % width); }));
}

}  // namespace
}  // namespace gimbal::compute
