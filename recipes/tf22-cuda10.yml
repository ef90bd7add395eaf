description: TensorFlow 2.2 on CUDA 10.1 from Conda
python: "3.8"
cuda: "10.1"
cudnn: "7.6.5"
pip:
  - tensorflow==2.2.*
