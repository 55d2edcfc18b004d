# Build and test it with: rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: twinplane
  version: 0.5.0

source:
  path: ../..

build:
  number: 0
  script:
    content:
      - if: cxx_library == "libc++"
        # conda-forge's fmt and pugixml for Linux are compiled against libstdc++.
        then: >-
          export CXXFLAGS="$CXXFLAGS -stdlib=libc++ -stdlib++-isystem $PREFIX/include/c++/v1
          -DFMT_HEADER_ONLY -DPUGIXML_NO_STL"
      - python -m pip install . --verbose --no-deps --no-build-isolation
    env:
      # The GPU's module would need conda-forge's CUDA.
      SKBUILD_CMAKE_DEFINE: TWINPLANE_CUDA=OFF
      CMAKE_GENERATOR: Ninja
  python:
    entry_points:
      - twinplane = _twinplane_command:main

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - python
    - pip
    - nanobind
    - scikit-build-core >=1.0
    - if: cxx_compiler == "clangxx"
      then: llvm-openmp
      else: libgomp
    - if: cxx_library == "libc++"
      then: libcxx-devel
    # This build follows OpenMP's limit, and so starts no threads of its own.
    - openblas * *openmp*
    - cairo
    - cli11
    - fast_float
    - fmt
    - freetype
    - libboost-headers
    - libdeflate
    - libhwy
    - libiconv
    - libmatio
    - libmd
    - libutf8proc
    - libzip
    - nlohmann_json
    - pugixml
    - zlib
  run:
    - python
    - joblib >=1.3
    - numpy >=1.24
    - scikit-learn >=1.6
    - scipy >=1.10
    - libopenblas * *openmp*
    - if: cxx_library == "libc++"
      then: libcxx

tests:
  - files:
      source: [pyproject.toml, docs/options.md, scripts/fetch_examples.py, tests/]
    requirements:
      run: [h5py, hypothesis, pandas, pip, pytest]
    script:
      - pytest -q tests/python/test_peers.py tests/python/test_tasks.py
      - python scripts/fetch_examples.py examples/data
      - pytest -q tests/cli/test_formats.py tests/cli/test_old_models.py tests/cli/test_plot.py

about:
  summary: Fast twin SVMs, SVMs and perceptrons, for classes, regression and novelty detection
  license: BSD-3-Clause
  license_file: LICENSE
