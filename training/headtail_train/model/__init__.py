"""The network in PyTorch: the encoder, the decoders and the arithmetic that they run in."""
