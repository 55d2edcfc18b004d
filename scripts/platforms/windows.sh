# shellcheck shell=bash disable=SC2154

wine_prefix() {
  wineboot --init >/dev/null 2>&1
  winecfg -v win10
}

# Python cannot start under Wine unless its input and output are pipes.
windows_python() {
  true | wine "$cache/windows-python/python.exe" "$@" 2>&1 | cat
}

stage_windows() {
  prepare_tree
  scripts/setup --packages g++-mingw-w64-x86-64-posix wine wine64
  once windows-python conda_environment --platform win-64 python=3.12
  once windows-iconv conda_environment --platform win-64 --no-deps m2w64-libiconv
  once windows-blas wheels_for win_amd64 scipy-openblas32
  once windows-packages wheels_for win_amd64 colorama h5py hypothesis matplotlib onnx pandas pip pyarrow pytest \
    polars 'scikit-learn<1.10' skl2onnx skops tzdata
  # matio spells it so, and names are told apart by case here.
  export C_INCLUDE_PATH=$cache/windows-headers
  mkdir -p "$C_INCLUDE_PATH" && ln -sfn /usr/x86_64-w64-mingw32/include/windows.h "$C_INCLUDE_PATH/Windows.h"
  local python=$cache/windows-python
  # matio does without fseeko64, which under Wine 8 leaves a file at its end.
  cross_wheel windows win_amd64 HAVE_FSEEKO64=0 SKBUILD_SOSABI= \
    "Python_INCLUDE_DIR=$python/include" "Python_LIBRARY=$python/libs/python312.lib" \
    "Python_SABI_LIBRARY=$python/libs/python3.lib" CMAKE_C_FLAGS_RELEASE=-DNDEBUG
  "$cache/builder/bin/python" scripts/check_wheel.py "$wheel"

  # NumPy needs Windows 10, and Microsoft's own C library.
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe=' LC_ALL=C.UTF-8
  export WINEPATH="Z:$python/Library/bin;Z:$python/Lib/site-packages/twinplane" PYTHONPATH=Z:$cache/windows-packages
  export PYTHONUTF8=1
  once wine wine_prefix
  # Python does without this, which calls what Wine 8 lacks.
  rm -f "$python/DLLs/_wmi.pyd"
  # It would otherwise start and stop with each command.
  wineserver --persistent=60 || true
  # Under Wine, pip leaves the files of an earlier build behind.
  rm -rf "$python"/Lib/site-packages/twinplane*
  windows_python -m pip install --quiet --no-index --no-deps --no-warn-script-location "Z:$wheel"
  cd "$tree" || exit
  FOREIGN_TWINPLANE="wine $python/Scripts/twinplane.exe" with_native_command \
    "$cache/builder/bin/python" -E "${pytest[@]}" tests/platforms/test_{foreign_models,windows_console}.py
  windows_python "${pytest[@]}" tests/cli
  # Polars's own library does not load under Wine 8.
  windows_python -m pytest -k 'not polars' "${pytest[@]:2}" tests/python \
    --ignore=tests/python/test_{benchmarks,dask,frames,inputs}.py
}
