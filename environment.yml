# conda env create -f environment.yml && conda activate mrl
name: mrl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13 # Box2D has a wheel for it, so this route needs no compiler
  - pytorch-cpu>=2.14 # PyTorch without the GPU libraries
  - numba>=0.68
  - pip
  - pip:
      - -e .[test]
