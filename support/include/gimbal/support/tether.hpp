#pragma once

#include <gimbal/hal/error.hpp>

#include <memory>

// How one of Gimbal's objects refers to another that its user owns, and may move or destroy first.
namespace gimbal::detail {

/// The base of an object that tethers can follow. They go with its contents when it is moved from, and come loose when
/// it is destroyed or assigned to.
class Anchor {
protected:
  Anchor() = default;
  Anchor(Anchor&& other) noexcept : place_(std::move(other.place_)) { stand_at(this); }
  Anchor& operator=(Anchor&& other) noexcept {
    stand_at(nullptr);
    place_ = std::move(other.place_);
    stand_at(this);
    return *this;
  }
  ~Anchor() { stand_at(nullptr); }

private:
  template <class T> friend class Tether;

  void stand_at(Anchor* address) const {
    if (place_) *place_ = address;
  }

  std::shared_ptr<Anchor*> place_ = std::make_shared<Anchor*>(this);
};

/// A reference to a T, which derives from Anchor, that throws where a plain one would dangle.
template <class T> class Tether {
public:
  /// `gone` is the message of that Error, and must be a literal.
  Tether(T& object, const char* gone) : place_(static_cast<Anchor&>(object).place_), gone_(gone) {}

  /// Whether the object is still there.
  explicit operator bool() const { return place_ && *place_ != nullptr; }
  T& operator*() const {
    if (!*this) throw Error(ErrorCode::invalid_handle, gone_);
    return static_cast<T&>(**place_);
  }
  T* operator->() const { return &**this; }

private:
  std::shared_ptr<Anchor*> place_;
  const char* gone_;
};

}  // namespace gimbal::detail
