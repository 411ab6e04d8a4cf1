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
NEURAL: {model: segments, features: {function: encoder}}
# Chosen on held-out enrolment data; docs/accuracy.md has the ablation.
FUSED:
  features:
    function: htk
    high_hz: 3700 # Above this, resamplers and anti-alias filters differ more than voices.
    normalize: level # A quieter recording is the same speaker.
    vad_db: 60 # So is one padded with silence,
    pause_ms: 600 # or with long pauses. Ordinary pauses stay.
  streams:
    - model: supervector
      components: 32
      relevance: 8
      segment_frames: 75
      features: {window_ms: 50, step_ms: 20, filters: 64, cepstra: 47, energy: c0, deltas: false}
    - model: supervector
      components: 32
      relevance: 4
      shrinkage: 2
      features: {window_ms: 50, filters: 64, cepstra: 30, energy: c0}
    - model: supervector # Fine enough to resolve the harmonics, which a telephone line leaves in place.
      components: 8
      relevance: 4
      segment_frames: 38
      features: {window_ms: 128, step_ms: 40, filters: 256, cepstra: 191, energy: c0, deltas: false}
    - model: gmm
      components: 32
      robust: true
      weight: 0.35
      features: {filters: 32, cepstra: 20, energy: c0}
    - model: gmm
      components: 32
      robust: true
      weight: 0.35
      features: {filters: 32, cepstra: 20, energy: c0, normalize: mean}
