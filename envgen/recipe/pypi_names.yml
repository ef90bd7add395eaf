# How Conda's package names map to PyPI's.

# Programs and C libraries on Conda whose names PyPI uses for something else.
not-python: [blosc, brotli, ffmpeg, graphviz, lmdb, xxhash]

# Where a Conda package goes by another name on PyPI.
renamed:
  brotli-python: brotli
  dask-core: dask
  matplotlib-base: matplotlib
  msgpack-python: msgpack
  opencv: opencv-python
  opencv3: opencv-python
  py-opencv: opencv-python
  py-xgboost: xgboost
  pyqt: pyqt5
  pytables: tables
  python-blosc: blosc
  python-build: build
  python-flatbuffers: flatbuffers
  python-graphviz: graphviz
  python-lmdb: lmdb
  python-tzdata: tzdata
  python-xxhash: xxhash
  pytorch: torch
  pytorch-cpu: torch
  pytorch-gpu: torch
