# The built-in systems, in the form that a study's `systems` list takes.
ML: {model: gmm}
MAP: {model: gmm, prior: probabilistic}
FUZZY-MAP: {model: fuzzy, prior: fuzzy}
ALPHA: {model: alpha}
UBM: {model: ubm, components: 256}
IVECTOR:
  model: ivector
  components: 64
  features: {function: htk, filters: 32, cepstra: 20, energy: c0, normalize: level, vad_db: 40}
NEURAL: &encoder {model: segments, features: {function: encoder}}
# A pair of recordings is compared in the bands that both fill. `examples` bounds the model file.
FUSED:
  streams:
    - &wide {model: segments, examples: 5, features: {function: supervectors, band: wide}}
    - &narrow {model: segments, examples: 5, features: {function: supervectors, band: narrow}}
    - &telephone {model: segments, examples: 5, features: {function: supervectors, band: telephone}}
HYBRID:
  streams: [*encoder, *wide, *narrow, *telephone]
