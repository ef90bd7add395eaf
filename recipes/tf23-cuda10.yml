description: TensorFlow 2.3 from pip on CUDA 10.1 from Conda
python: "3.6"
cuda: "10.1"
cudnn: "7.6.5"
conda:
  - numpy=1.18.5
  - scipy=1.4.1
  - requests=2.27.1
  - h5py=2.10.0
  - certifi=2021.5.30
pip:
  - tensorflow-gpu==2.3.0
