target_sources(numkiln_private PRIVATE
  byte_source.cpp
  formats.cpp
  npy.cpp
  npy_header.cpp)
