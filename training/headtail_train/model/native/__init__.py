"""Training kernels for CPUs with AVX-512 bf16 and VNNI. Everything here has a plain PyTorch twin in layers.py."""
