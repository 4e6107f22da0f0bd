#pragma once

// Operations on data that is shared out among ranks. Every rank calls each of them, unless it says
// otherwise. Their options mean what they do on one device, and must be the same on all ranks, but
// for those that hold arrays and for `execution`. There, the devices "cuda" and "auto" are the
// rank's own.

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "numkiln/communicator.hpp"
#include "numkiln/density.hpp"
#include "numkiln/neighbors.hpp"
#include "numkiln/sar.hpp"
#include "numkiln/spamm.hpp"

namespace numkiln::mpi {

/// A TileMatrix of which each rank holds a run of the rows.
class NUMKILN_API TileMatrix {
 public:
  /// Each rank gives any of the entries, with the shape and the indices of the whole. An entry that
  /// several ranks give counts as often.
  TileMatrix(const Communicator& communicator, const Triplets& entries,
             const TileMatrixOptions& options = {});

  // One rank may call these alone.

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] const Shape& shape() const { return own_.shape(); }
  [[nodiscard]] DType dtype() const { return own_.dtype(); }
  [[nodiscard]] Device device() const { return own_.device(); }
  /// The first of this rank's rows, and their end.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> rows() const;
  /// Those rows, in the shape of the whole. All others are zero.
  [[nodiscard]] const numkiln::TileMatrix& own() const { return own_; }

  // These are of the whole.

  [[nodiscard]] double norm() const;
  [[nodiscard]] double trace() const;
  [[nodiscard]] TileMatrix transposed() const;

 private:
  friend struct tiled::Access;

  TileMatrix(Communicator communicator, numkiln::TileMatrix own)
      : communicator_(std::move(communicator)), own_(std::move(own)) {}

  Communicator communicator_;
  numkiln::TileMatrix own_;
};

NUMKILN_API TileMatrix operator+(const TileMatrix& left, const TileMatrix& right);
NUMKILN_API TileMatrix operator-(const TileMatrix& left, const TileMatrix& right);
NUMKILN_API TileMatrix operator*(double factor, const TileMatrix& matrix);
inline TileMatrix operator*(const TileMatrix& matrix, double factor) { return factor * matrix; }
inline TileMatrix operator-(const TileMatrix& matrix) { return -1 * matrix; }

// Tolerances and reports are of the whole.

NUMKILN_API SpammResult<TileMatrix> spamm(const TileMatrix& a, const TileMatrix& b,
                                          const SpammOptions& options);

NUMKILN_API InverseSqrtResult<TileMatrix> inverse_sqrt(const TileMatrix& s,
                                                       const InverseSqrtOptions& options);

struct DensityOptions {
  std::int64_t occupied = -1;
  double tolerance = std::numeric_limits<double>::quiet_NaN();
  std::optional<TileMatrix> inverse_sqrt{};
  Execution execution{};
};

NUMKILN_API DensityResult<TileMatrix> density_matrix(const TileMatrix& h,
                                                     const DensityOptions& options);
NUMKILN_API DensityResult<TileMatrix> density_matrix(const TileMatrix& h, const TileMatrix& s,
                                                     const DensityOptions& options);

/// The neighbours of this rank's queries (m, d) among the points (n, d) of all ranks, whose indices
/// count through the ranks in their order. It takes no `batch`.
NUMKILN_API Neighbors knn(const Communicator& communicator, const Array& points,
                          const Array& queries, const KnnOptions& options = {});
/// The same for this rank's points.
NUMKILN_API Neighbors knn(const Communicator& communicator, const Array& points,
                          const KnnOptions& options = {});

/// What each rank does in a backprojection.
enum class Split : std::uint8_t {
  /// It projects its own pulses. All give the same pixels, and get the same image.
  kPulses,
  /// It projects the pulses of every rank onto its own pixels.
  kPixels,
};

/// Each rank gives a run of the pulses, in the order of the ranks.
NUMKILN_API Array backproject(const Communicator& communicator, Split split,
                              const Array& phase_history, const Array& frequencies,
                              const Array& positions, const Array& reference_ranges,
                              const Pixels& pixels, const BackprojectOptions& options = {});

}  // namespace numkiln::mpi
