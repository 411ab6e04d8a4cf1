"""A speaker encoder in sherpa-onnx's convention, run by onnxruntime."""

import os
from functools import lru_cache

import numpy as np

from voxmix.errors import InputError
from voxmix.features.filterbank import log_filter_bank

_LEAST_SECONDS = 0.5  # Less is repeated, since pooling needs a few frames.


class Network:
    """One input of shape (batch, frames, bands), and one output: the embedding."""

    def __init__(self, path: str) -> None:
        # Its official builds report usage over the network, unless told before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # Callers use the cores.
        options.log_severity_level = 4
        self._path = path
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            facts = self._session.get_modelmeta().custom_metadata_map
            [self._input], [_] = self._session.get_inputs(), self._session.get_outputs()
            _, _, bands = self._input.shape
            self._bands = bands if isinstance(bands, int) else 80
            self.sample_rate = int(facts["sample_rate"])
            if not 8000 <= self.sample_rate <= 96_000:
                raise ValueError(f"its sample_rate is {self.sample_rate}")
            self._scale = 1 if int(facts["normalize_samples"]) else 32768
            self._is_centred = {"": False, "global-mean": True}[
                facts.get("feature_normalize_type", "")
            ]
            self.dimensions = len(self.embed(np.zeros(self.sample_rate, np.float32)))
        except Exception as error:  # onnxruntime's errors share no narrower class.
            raise InputError(
                f"{path} is not a filter-bank speaker encoder in sherpa-onnx's convention "
                f"({type(error).__name__}: {error}). Name another ONNX file."
            ) from None

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """A unit vector, from mono samples. They go alone, as padding a batch would change it."""
        samples = np.resize(samples, max(len(samples), round(_LEAST_SECONDS * self.sample_rate)))
        frames = log_filter_bank(samples * np.float32(self._scale), self.sample_rate, self._bands)
        if self._is_centred:
            frames -= frames.mean(axis=0)
        [vector] = self._session.run(None, {self._input.name: frames[None]})
        if not np.isfinite(vector).all():
            raise InputError(f"{self._path} gave NaN or infinity. Name another encoder.")
        return (vector.ravel() / max(np.linalg.norm(vector), 1e-20)).astype(np.float32)


@lru_cache(2)
def network(path: str) -> Network:
    return Network(path)
