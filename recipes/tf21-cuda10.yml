description: TensorFlow 2.1 on CUDA 10.1 from Conda
python: "3.7"
cuda: "10.1"
cudnn: "7.6.5"
pip:
  - tensorflow==2.1.*
