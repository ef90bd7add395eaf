description: TensorFlow 2.13 on CUDA 11.8 from Conda
python: "3.11"
cuda: "11.8"
cudnn: "8.9"
pip:
  - tensorflow==2.13.*
