description: TensorFlow 2.10 on CUDA 11.2 from Conda
python: "3.10"
cuda: "11.2"
cudnn: "8.1"
pip:
  - tensorflow==2.10.*
