description: TensorFlow 1.15, the last of 1.x, on CUDA 10.0 from Conda
python: "3.7"
cuda: "10.0"
cudnn: "7.6.5"
pip:
  - tensorflow-gpu==1.15.5
