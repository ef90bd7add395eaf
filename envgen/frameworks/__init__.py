"""What envgen knows of frameworks and CUDA."""
