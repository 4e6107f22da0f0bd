target_sources(numkiln_private PRIVATE
  aperture.cpp
  arguments.cpp
  backproject.cpp
  cluster/backproject.cpp
  cpu/compress.cpp
  cpu/project.cpp
  cpu/survey.cpp
  cuda/kernels.cpp
  cuda/steps.cpp
  extent.cpp
  form.cpp
  imager.cpp
  plan.cpp
  polynomials.cpp
  resident_scene.cpp
  share.cpp
  windows.cpp)
