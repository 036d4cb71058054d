"""headtail beside its peers. Run it with `bench/run`."""

import os

# OpenVINO's and ONNX Runtime's packages report their use unless they are told not to.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", ORT_DISABLE_TELEMETRY="1")
# The benchmarks repeat their sentences, and no peer has a cache.
os.environ["HEADTAIL_MODEL_CACHE"] = "0"
