description: TensorFlow 2.22 on CUDA 12 from NVIDIA's wheels
python: "3.13"
pip:
  - tensorflow==2.22.*
