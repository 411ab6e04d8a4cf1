# FUSED beside the usual systems, with verification and calibration.
name: best
corpus:
  layout: speechocean762
  speakers: 92
  # Of the first 138, these helped to fit FUSED's weights and thresholds.
  exclude_speakers: [
    "0001", "0006", "0036", "0049", "0056", "0092", "0096", "0111", "0114", "0131", "0145", "0306",
    "0482", "0567", "0736", "0811", "0981", "1029", "1037", "1044", "1061", "1076", "1109", "1181",
    "1203", "1292", "1334", "1372", "1408", "1420", "1439", "1469", "1503", "2014", "2027", "2034",
    "2061", "2116", "2170", "2236", "2251", "2327", "2402", "2438", "2450", "2538"
  ]
mixtures: [32]
systems: [ML, UBM, FUSED]
verification: true
traffic: {seconds: 0.5, skew: 1}
sweeps:
  - name: seeds
    systems: [ML, UBM, {name: UBM-ALL, like: UBM, adapt: all}, FUSED]
    vary: {seed: [0, 1, 2, 3, 4]}
