description: PyTorch 2.16 and torchvision, with the CUDA 13 that they bring
python: "3.13"
pip:
  - torch==2.16.*
  - torchvision
