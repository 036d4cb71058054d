"""scripts/gpu-check. It needs only Python 3.10; the programs that it starts say what more they need."""
