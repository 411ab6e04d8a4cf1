# Wu, Li and Wu's claim, that the α-GMM beats the GMM and most of all on telephone speech.
name: wu-li-wu
corpus: {layout: speechocean762, speakers: 138}
features: {raw: true} # HTK's own frames, with any offset and digital silence.
mixtures: [32]
systems: [ML, ALPHA]
alpha: auto
sweeps:
  - name: conditions
    vary:
      condition: [clean, telephone, telephone-test]
      normalize: [none, variance]
      seed: [0, 1, 2, 3, 4]
  - name: alpha
    systems: [ALPHA] # α = -1 is the GMM.
    vary:
      alpha: [-8, -4, -2, -1, 0]
      condition: [clean, telephone, telephone-test]
      normalize: [none, variance]
  - name: snr
    systems: [ML, {name: ALPHA, like: ALPHA, alpha: -4}] # Clean enrolment alone cannot choose for noise.
    vary: {snr_db: [0, 10, 20, 30, 40], condition: [white]}
