# Tran and Pham's experiment on the first 138 speakers of speechocean762, which is downloaded.
name: tran-pham
corpus: {layout: speechocean762, speakers: 138}
features: {raw: true} # HTK's own frames, with any offset and digital silence.
mixtures: [16, 32]
systems: [ML, MAP, FUZZY-MAP]
fuzziness: auto
sweeps:
  - name: seeds
    systems:
      - ML
      - MAP
      - FUZZY-MAP
      - {name: FUZZY-ML, model: fuzzy}
      - {name: MAP-FUZZY-PRIOR, prior: fuzzy}
      - {name: MAP-PER-FRAME, like: MAP, prior_per: frame}
      - {name: FUZZY-MAP-PER-FRAME, like: FUZZY-MAP, prior_per: frame}
    vary: {mixtures: [16, 32], seed: [0, 1, 2, 3, 4]}
  - name: fuzziness
    systems: [ML, FUZZY-MAP]
    vary: {fuzziness: [1.005, 1.01, 1.02, 1.03, 1.05, 1.1, 2], mixtures: [32]}
