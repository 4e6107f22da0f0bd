target_sources(numkiln_private PRIVATE
  axes.cpp
  cpu/any_length.cpp
  cpu/plans.cpp
  cpu/products.cpp
  cpu/smooth.cpp
  cuda/kernels.cpp
  cuda/split_columns.cpp
  cuda/transform.cpp
  fft.cpp
  shift.cpp)
