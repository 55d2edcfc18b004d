cmake_minimum_required(VERSION 3.22)
project(twinplane VERSION 0.5.0 LANGUAGES C CXX
        DESCRIPTION "Models made of hyperplanes: twin SVMs, the SVM and the perceptron")

option(TWINPLANE_TESTS "Build the C++ tests" OFF)
option(TWINPLANE_UNITY "Compile each folder as one unit: quicker from scratch, slower to edit" ON)
option(TWINPLANE_FORMATS "Build the reader of Excel and MATLAB files" ON)
option(TWINPLANE_CAIRO "Build the writer of PDF and PNG figures" ON)
option(TWINPLANE_SYSTEM_LIBRARIES "Take libraries from the system where they are found" ON)
set(TWINPLANE_SOURCES "" CACHE PATH "Releases of the other libraries, in place of downloads")
set(TWINPLANE_OPENBLAS "" CACHE PATH "The folder of PyPI's scipy_openblas32, if Python cannot find it")
set(TWINPLANE_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan; thread for ThreadSanitizer")

if(MSVC)
  message(FATAL_ERROR "twinplane is built with MinGW-w64's GCC on Windows. See docs/installing.md.")
endif()

# A wheel has its own layout, whatever a conda environment asks for. Windows finds a Python module's
# libraries only beside it.
if(SKBUILD AND WIN32)
  set(CMAKE_INSTALL_BINDIR twinplane)
  set(CMAKE_INSTALL_LIBDIR twinplane)
elseif(SKBUILD)
  set(CMAKE_INSTALL_BINDIR twinplane/bin)
  set(CMAKE_INSTALL_LIBDIR twinplane/lib)
endif()
include(GNUInstallDirs)
# Where the libraries are installed, and with them all that they load.
set(TWINPLANE_MODULE_FOLDER ${CMAKE_INSTALL_LIBDIR})
if(WIN32)
  set(TWINPLANE_MODULE_FOLDER ${CMAKE_INSTALL_BINDIR})
endif()

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/blas.cmake)
include(cmake/cuda.cmake)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(octave)
include(cmake/install.cmake)

add_executable(timed_fit EXCLUDE_FROM_ALL benchmarks/timed_fit.cpp)
target_link_libraries(timed_fit PRIVATE twinplane_internal)
if(TWINPLANE_CUDA)
  add_executable(timed_device EXCLUDE_FROM_ALL benchmarks/timed_device.cpp)
  target_link_libraries(timed_device PRIVATE twinplane_internal CUDA::cudart_static CUDA::cublas)
endif()

if(TWINPLANE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(TWINPLANE_UNITY)
  include(cmake/unity.cmake)
endif()
