#pragma once

#include <gimbal/compute/expression.hpp>

namespace gimbal::compute {

template <class T> class MatrixView;

namespace detail {

/// What arrays, matrices and their views share. Assignments are submitted at once and do not wait.
template <class T> class Elements {
public:
  using Element = T;

  std::uint64_t size() const { return region_.size(); }
  const hal::Device& device() const { return region_.device(); }
  /// Waits for the work that writes the elements. A matrix comes row after row.
  std::vector<T> read() const {
    std::vector<T> data(size());
    region_.read(std::as_writable_bytes(std::span(data)));
    return data;
  }
  /// Takes exactly `size()` elements, after all earlier submissions but without waiting for them.
  void write(std::span<const T> data) const { region_.write(std::as_bytes(data)); }

  template <Operand A> void operator+=(const A& a) const { store(*this + a); }
  template <Operand A> void operator-=(const A& a) const { store(*this - a); }
  template <Operand A> void operator*=(const A& a) const { store(*this * a); }
  template <Operand A> void operator/=(const A& a) const { store(*this / a); }

  /// For a kernel's parameter: from the first element to the last. Throws if they lie in different pieces.
  hal::View<T> view() const { return {region_.bytes()}; }
  operator hal::View<T>() const { return view(); }
  const Region& region() const { return region_; }

protected:
  Elements() = default;
  explicit Elements(Region region) : region_(std::move(region)) {}
  template <class A> void store(const A& formula) const {
    hal::Commands commands = device().record();
    assign(commands, *this, formula);
    device().submit(commands);
  }

  Region region_{.format = format_of<T>()};
};

}  // namespace detail

/// A run of elements on a device, which keeps their array alive. Assigning a formula writes the elements. As with
/// std::span, assigning another view to a named view re-points it.
template <class T> class ArrayView : public detail::Elements<T> {
public:
  ArrayView() = default;
  ArrayView(const ArrayView&) = default;
  /// Over a buffer of the caller's, who must keep it alive.
  ArrayView(const hal::Device& device, hal::View<T> view)
      : detail::Elements<T>(detail::Region::wrap(device, detail::format_of<T>(), view)) {}
  explicit ArrayView(detail::Region region) : detail::Elements<T>(std::move(region)) {}

  ArrayView& operator=(const ArrayView&) & = default;
  void operator=(const ArrayView& from) && { this->store(from); }
  template <detail::Operand A>
    requires(!std::derived_from<A, ArrayView>)
  void operator=(const A& formula) const& {
    this->store(formula);
  }

  /// A run of its elements, in the same memory. Throws if it reaches past the end.
  ArrayView slice(std::uint64_t first, std::uint64_t count = hal::rest) const {
    return ArrayView(this->region_.block(0, first, 1, count));
  }
  /// The same elements, row after row. The shape must hold them exactly.
  MatrixView<T> as_matrix(std::uint64_t rows, std::uint64_t columns) const {
    return MatrixView<T>(this->region_.reshaped(rows, columns));
  }
  /// In a formula over matrices an array repeats down the rows. As a column, it repeats across them.
  MatrixView<T> as_column() const { return as_matrix(this->size(), 1); }
};

/// Rows and columns of elements, at any strides. Assignment is as for ArrayView.
template <class T> class MatrixView : public detail::Elements<T> {
public:
  MatrixView() = default;
  MatrixView(const MatrixView&) = default;
  /// For the library's own use.
  explicit MatrixView(detail::Region region) : detail::Elements<T>(std::move(region)) {}

  MatrixView& operator=(const MatrixView&) & = default;
  void operator=(const MatrixView& from) && { this->store(from); }
  template <detail::Operand A>
    requires(!std::derived_from<A, MatrixView>)
  void operator=(const A& formula) const& {
    this->store(formula);
  }

  /// Its height, in elements.
  std::uint64_t rows() const { return this->region_.rows; }
  /// Its width, in elements.
  std::uint64_t columns() const { return this->region_.columns; }
  /// Element (r, c) is `view()[r * row_stride() + c * column_stride()]`.
  std::uint64_t row_stride() const { return this->region_.row_stride; }
  /// In elements, from one column to the next.
  std::uint64_t column_stride() const { return this->region_.column_stride; }

  /// A rectangle of it. This and the five below share its memory, and throw if they reach past an edge.
  MatrixView block(std::uint64_t first_row, std::uint64_t first_column, std::uint64_t rows,
                   std::uint64_t columns) const {
    return MatrixView(this->region_.block(first_row, first_column, rows, columns));
  }
  /// Some whole rows.
  MatrixView slice_rows(std::uint64_t first, std::uint64_t count = hal::rest) const {
    return block(first, 0, count, hal::rest);
  }
  /// Some whole columns.
  MatrixView slice_columns(std::uint64_t first, std::uint64_t count = hal::rest) const {
    return block(0, first, hal::rest, count);
  }
  /// A matrix of one row.
  MatrixView row(std::uint64_t index) const { return slice_rows(index, 1); }
  /// A matrix of one column.
  MatrixView column(std::uint64_t index) const { return slice_columns(index, 1); }
  /// Rows for columns, with no copy.
  MatrixView transposed() const { return MatrixView(this->region_.transposed()); }
  /// Throws unless the elements follow each other, row after row.
  ArrayView<T> flat() const { return ArrayView<T>(this->region_.flat()); }
};

/// Elements of its own, zero at first, in as many buffers as the device's limits call for. Assignment writes the
/// elements, except that moving another Array in replaces this one.
template <class T> class Array : public ArrayView<T> {
public:
  Array() = default;
  /// Of zeros.
  Array(const hal::Device& device, std::uint64_t size, std::string_view label = {})
      : ArrayView<T>(detail::Region::create(device, detail::format_of<T>(), 1, size, false, label)) {}
  /// A copy of the data.
  Array(const hal::Device& device, std::span<const T> data, std::string_view label = {})
      : Array(device, data.size(), label) {
    this->write(data);
  }
  Array(Array&& other) noexcept { std::swap(this->region_, other.region_); }

  Array& operator=(Array&& other) noexcept {
    this->region_ = std::exchange(other.region_, Array().region_);
    return *this;
  }
  void operator=(const Array& from) { this->store(from); }
  template <detail::Operand A> void operator=(const A& formula) const { this->store(formula); }
};

/// Takes the element type from the data.
template <class T> Array(const hal::Device&, const std::vector<T>&, std::string_view = {}) -> Array<T>;

/// As Array, in rows that follow each other.
template <class T> class Matrix : public MatrixView<T> {
public:
  Matrix() = default;
  /// Of zeros.
  Matrix(const hal::Device& device, std::uint64_t rows, std::uint64_t columns, std::string_view label = {})
      : MatrixView<T>(detail::Region::create(device, detail::format_of<T>(), rows, columns, true, label)) {}
  /// A copy of the data, row after row.
  Matrix(const hal::Device& device, std::uint64_t rows, std::uint64_t columns, std::span<const T> data,
         std::string_view label = {})
      : Matrix(device, rows, columns, label) {
    this->write(data);
  }
  Matrix(Matrix&& other) noexcept { std::swap(this->region_, other.region_); }

  Matrix& operator=(Matrix&& other) noexcept {
    this->region_ = std::exchange(other.region_, Matrix().region_);
    return *this;
  }
  void operator=(const Matrix& from) { this->store(from); }
  template <detail::Operand A> void operator=(const A& formula) const { this->store(formula); }
};

}  // namespace gimbal::compute
