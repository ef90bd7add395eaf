description: JAX 0.12 on CUDA 12 from NVIDIA's wheels
python: "3.13"
pip:
  - jax==0.12.*
