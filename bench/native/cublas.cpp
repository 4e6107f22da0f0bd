// The batched routines of cuBLAS and cuSOLVER, and numkiln's own behind MAGMA's interface. Each
// function returns the seconds of one call, or NaN if anything failed.

#include <cusolverDn.h>

#include "gpu_timing.hpp"
#include "linalg_call.hpp"
#include "magma_v2.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a name
#define TYPED(library, name) \
  for_type<T>(library##S##name, library##D##name, library##C##name, library##Z##name)
// NOLINTEND(bugprone-macro-parentheses)

namespace numkiln::bench {
namespace {

cusolverDnHandle_t solver() {
  static cusolverDnHandle_t created = nullptr;
  if (created == nullptr) check(cusolverDnCreate(&created));
  return created;
}

/// One array for each system on the GPU, which a routine may overwrite.
template <class T>
class Batch {
 public:
  Batch(std::size_t size, std::size_t count, const void* given = nullptr)
      : size_(size), count_(count), values_(allocate<T>(size * count)) {
    if (given != nullptr) {
      original_ = allocate<T>(size * count, given);
      restore();
    }
    std::vector<T*> pointers(count);
    for (std::size_t system = 0; system < count; ++system)
      pointers[system] = data() + system * size;
    pointers_ = allocate<T*>(count, static_cast<const void*>(pointers.data()));
  }

  [[nodiscard]] T* data() const { return values_.get(); }
  [[nodiscard]] T** pointers() const { return pointers_.get(); }

  void restore() const {
    check(cudaMemcpyAsync(data(), original_.get(), size_ * count_ * sizeof(T),
                          cudaMemcpyDeviceToDevice));
  }

  /// The first `size` elements of each array.
  void fetch(void* to, std::size_t size) const {
    std::vector<T> all(size < size_ ? size_ * count_ : 0);
    check(cudaMemcpy(all.empty() ? to : all.data(), data(), size_ * count_ * sizeof(T),
                     cudaMemcpyDeviceToHost));
    for (std::size_t system = 0; !all.empty() && system < count_; ++system) {
      std::copy_n(&all[system * size_], size, static_cast<T*>(to) + system * size);
    }
  }

 private:
  std::size_t size_;
  std::size_t count_;
  std::shared_ptr<T> values_;
  std::shared_ptr<T> original_;
  std::shared_ptr<T*> pointers_;
};

template <class T>
class Routines {
 public:
  explicit Routines(const Call& call)
      : call_(call),
        m_(call.rows),
        n_(call.order),
        count_(static_cast<int>(call.count)),
        entries_(static_cast<std::size_t>(m_) * n_),
        a_(entries_, count_, call.a),
        b_(m_, count_, call.b),
        pivots_(n_, count_, call.pivots),
        info_(allocate<int>(count_)) {}

  double run() {
    switch (call_.operation) {
      case Operation::kSolve: return solving([&] { lu(), lu_solve(); });
      case Operation::kSolvePositive: return solving([&] { cholesky(), cholesky_solve(); });
      case Operation::kLuSolve: return solving([&] { lu_solve(); });
      case Operation::kCholeskySolve: return solving([&] { cholesky_solve(); });
      case Operation::kLeastSquares: return solving([&] { fit(); });
      case Operation::kCholesky: return factoring([&] { cholesky(); });
      case Operation::kInverse: return inverting();
      default: return factoring([&] { lu(); });
    }
  }

  double run_gesv_of_magma() {
    return solving([&] {
      check(for_type<T>(magma_sgesv_batched, magma_dgesv_batched, magma_cgesv_batched,
                        magma_zgesv_batched)(n_, 1, a_.pointers(), n_, pivots_.pointers(),
                                             b_.pointers(), n_, info_.get(), count_, nullptr));
    });
  }

 private:
  using Number = decltype(for_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

  double timed(const std::function<void()>& work) const {
    return median_seconds(work, [&] { a_.restore(), b_.restore(); });
  }

  double solving(const std::function<void()>& work) const {
    const double seconds = timed(work);
    b_.fetch(call_.result, n_);
    return seconds;
  }

  double factoring(const std::function<void()>& work) const {
    const double seconds = timed(work);
    a_.fetch(call_.result, entries_);
    pivots_.fetch(call_.pivots, n_);
    return seconds;
  }

  double inverting() {
    constexpr int kLargestOfMatinv = 32;
    const Batch<Number> x(entries_, count_);
    const std::function<void()> from_lu = [&] {
      lu();
      check(TYPED(cublas, getriBatched)(handle(), n_, a_.pointers(), n_, pivots_.data(),
                                        x.pointers(), n_, info_.get(), count_));
    };
    const std::function<void()> direct = [&] {
      check(TYPED(cublas, matinvBatched)(handle(), n_, a_.pointers(), n_, x.pointers(), n_,
                                         info_.get(), count_));
    };
    const double seconds =
        timed(n_ <= kLargestOfMatinv && timed(direct) < timed(from_lu) ? direct : from_lu);
    x.fetch(call_.result, entries_);
    return seconds;
  }

  void lu() {
    check(TYPED(cublas, getrfBatched)(handle(), n_, a_.pointers(), n_, pivots_.data(), info_.get(),
                                      count_));
  }

  void lu_solve() {
    check(TYPED(cublas, getrsBatched)(handle(), CUBLAS_OP_N, n_, 1, a_.pointers(), n_,
                                      pivots_.data(), b_.pointers(), n_, &bad_argument_, count_));
  }

  void cholesky() {
    check(TYPED(cusolverDn, potrfBatched)(solver(), CUBLAS_FILL_MODE_LOWER, n_, a_.pointers(), n_,
                                          info_.get(), count_));
  }

  void cholesky_solve() {
    check(TYPED(cusolverDn, potrsBatched)(solver(), CUBLAS_FILL_MODE_LOWER, n_, 1, a_.pointers(),
                                          n_, b_.pointers(), n_, info_.get(), count_));
  }

  void fit() {
    check(TYPED(cublas, gelsBatched)(handle(), CUBLAS_OP_N, m_, n_, 1, a_.pointers(), m_,
                                     b_.pointers(), m_, &bad_argument_, info_.get(), count_));
  }

  const Call& call_;
  int m_;
  int n_;
  int count_;
  std::size_t entries_;
  Batch<Number> a_;
  Batch<Number> b_;
  Batch<int> pivots_;
  std::shared_ptr<int> info_;
  int bad_argument_ = 0;
};

}  // namespace

/// It has no determinant: that call is a factorisation.
extern "C" double seconds(const Call* call) try {
  return visit_type(*call, [&]<class T>(T) { return Routines<T>(*call).run(); });
} catch (const std::exception&) {
  return kFailed;
}

extern "C" double seconds_of_magma(const Call* call) try {
  return visit_type(*call, [&]<class T>(T) { return Routines<T>(*call).run_gesv_of_magma(); });
} catch (const std::exception&) {
  return kFailed;
}

}  // namespace numkiln::bench
