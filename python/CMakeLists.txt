find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
  find_package(nanobind QUIET CONFIG)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers (python3-dev) and nanobind")
  endif()
  message(STATUS "No Python with nanobind was found: the Python package is left out")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/twinplane)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(twinplane_python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(twinplane_python PRIVATE twinplane_internal OpenMP::OpenMP_CXX)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # libc++ tells types by their address, so hidden copies of our errors' types would catch nothing.
  set_target_properties(twinplane_python PROPERTIES CXX_VISIBILITY_PRESET default)
endif()
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    target_compile_options(${library} PRIVATE -Wno-shadow)
  endif()
endforeach()
set_target_properties(twinplane_python PROPERTIES OUTPUT_NAME _core
                                                  LIBRARY_OUTPUT_DIRECTORY ${package})

# With these links, the build folder is a package that follows edits to the Python source.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     twinplane/*.py twinplane/py.typed)
file(GLOB_RECURSE old_links ${package}/*.py)
file(REMOVE ${package}/py.typed ${old_links})
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
       SYMBOLIC COPY_ON_ERROR)
endforeach()

if(SKBUILD)
  set_target_properties(twinplane_python PROPERTIES
                        INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib)
  install(TARGETS twinplane_python LIBRARY DESTINATION twinplane COMPONENT python)
  install(FILES _twinplane_command.py DESTINATION . COMPONENT python)
  twinplane_notice(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/*)
endif()
