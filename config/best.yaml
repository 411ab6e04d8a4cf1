# FUSED beside the usual systems, with verification and calibration.
name: best
corpus: {layout: speechocean762, speakers: 138}
mixtures: [32]
systems: [ML, UBM, FUSED]
verification: true
traffic: {seconds: 0.5, skew: 1}
sweeps:
  - name: seeds
    systems: [ML, UBM, {name: UBM-ALL, like: UBM, adapt: all}, FUSED]
    vary: {seed: [0, 1, 2, 3, 4]}
