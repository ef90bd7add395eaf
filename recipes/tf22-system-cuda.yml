description: TensorFlow 2.2 on the host's CUDA 10.2 and cuDNN 7, plus its CUDA 10.1 runtime
python: "3.8"
cuda: "10.2"
cudnn: "7.6.5"
cuda-from: system
pip:
  - tensorflow==2.2.*
