target_sources(numkiln_tests PRIVATE
  damage_test.cpp
  kitti_test.cpp
  las_test.cpp
  mtx_test.cpp
  npy_test.cpp
  pcd_test.cpp
  plain_line_test.cpp
  ply_test.cpp
  png_test.cpp
  table_test.cpp
  write_test.cpp
  xyz_test.cpp)
target_link_libraries(numkiln_tests PRIVATE PNG::PNG ZLIB::ZLIB)
