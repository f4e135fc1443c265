# hsicov with every feature. Build it with: rattler-build build --recipe conda --channel conda-forge
context:
  version: "2.0.0"

package:
  name: hsicov
  version: ${{ version }}

source:
  path: ..

build:
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('cuda') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - cuda-cudart-static
    - cuda-version ${{ cuda_compiler_version }}.*
    - libconfig
    - libcublas-dev
    - libdeflate
    - libgdal-core
    - libgdal-netcdf
    - libmatio
    - openblas
    - openmpi
    - pip
    - python
    - scikit-build-core >=1.0
    - zlib
  run:
    - ${{ pin_compatible('libconfig', upper_bound='x.x') }}
    - libgdal-hdf5
    - libgdal-netcdf
    - libopenblas
    - numpy
    - python
  # cuBLAS is large, and is loaded only once a card is found. Whoever has one installs it.
  ignore_run_exports:
    from_package:
      - ${{ compiler('cuda') }}
      - cuda-cudart-static
      - libcublas-dev
  run_constraints:
    - libcublas >=13,<14
    - sqlite >=3.40  # an older one overwrites the libsqlite that GDAL needs

tests:
  - package_contents:
      bin: [hsicov, hsicov-mpi]
      include: [hsicov.h]
      files: [lib/hsicov/hsicov-gdal.so, lib/hsicov/hsicov-gpu.so, lib/hsicov/methane/ch4.lut]
  - files:
      source: [data/]
    script:
      - hsicov --config data/example.cfg -o cov.npy
      - hsicov detect data/example.hdr -o rx.tif
      - hsicov info rx.tif
      - ldd "$PREFIX/lib/hsicov/hsicov-gdal.so" | grep libmatio
      - python -c "import hsicov; assert hsicov.cov('data/example.hdr').shape == (36, 36)"

about:
  summary: Band covariance, PCA, MNF and detectors for hyperspectral cubes of any size
  license: MIT AND BSD-3-Clause
  license_file: [LICENSE, build/methane/LICENSE]
